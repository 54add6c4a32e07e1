"""A magazine with sections near to the topic and far from it, and ways to read the jobs that crawl it."""

from random import Random

from harness import Reply

from tucuxi_scrapy.operations.results import open_results

TOPIC = "Wild birds, their nests and their migration"
SITE = "http://magazine.test/"
SECTION_PAGES = 16

# Each section's subjects, and the sentences from which its articles are put together.
SECTIONS = {
    "birds": (
        "heron, swallow, robin, owl, stork, wren, plover, finch, tern, warbler, thrush, lark, cuckoo, "
        "kestrel, starling, curlew",
        "The {} is a wild bird of marshes, woods and open country. In spring the {} builds a nest of twigs "
        "and moss. The female {} lays four speckled eggs, and both birds feed the chicks. Each autumn "
        "flocks of the {} migrate south to warmer lands. Birdwatchers know the {} by its song and its "
        "plumage. A ringed {} was found two thousand miles from its nest. The young {} grows its flight "
        "feathers in three weeks. On migration the {} rests on the coast with other birds. The {} returns "
        "to the same breeding ground every year. Crows and weasels rob the nests of the {}",
    ),
    "farm": (
        "hen, turkey, goose, duck, bantam, rooster, pullet, capon, broiler, quail, guinea fowl, gander, "
        "drake, cockerel, layer, duckling",
        "A {} is a cheap bird for a small farm. Give the {} a dry coop with straw in its nest box. Feed the "
        "{} with grain and pellets twice a day. The market pays well for a fat {} before Christmas. Clip "
        "one wing, and the {} stays in the yard. Collect the eggs early, and shut the {} in at night. A "
        "wire fence keeps wild birds and foxes from the {}. Poultry farmers vaccinate each {} in its first "
        "month. Pluck the {} while it is warm, and sell the feathers. The shed of the {} needs fresh water",
    ),
    "trains": (
        "express, tram, sleeper, locomotive, railcar, shuttle, freight train, metro, funicular, mail train, "
        "tank engine, monorail, night train, diesel, local train, steam train",
        "The {} leaves the central station at noon. A ticket for the {} costs five pounds. Engineers "
        "repaired the brakes of the {} in the depot. The {} was late because a signal had failed. "
        "Passengers board the {} at the second platform. The timetable of the {} changes in December. A new "
        "tunnel saves the {} ten minutes. The driver of the {} checks the track ahead. The railway company "
        "has painted the {} red. Luggage goes in the last carriage of the {}",
    ),
    "money": (
        "mortgage, pension, loan, bond, overdraft, annuity, deposit, lease, dividend, credit card, fund, "
        "savings account, insurance policy, share, debt, allowance",
        "Ask the bank what the {} costs each year. Interest on the {} rose again last quarter. The tax "
        "office wants to hear of your {}. Read the contract of the {} before you sign. Inflation changes "
        "what a {} is worth. An accountant can compare one {} with another. The fee for the {} is paid "
        "monthly. Investors lost faith in the {} after the crash. The law limits the charges on a {}. Keep "
        "every statement of the {} for six years",
    ),
}


def article_urls(section):
    return [f"{SITE}{section}/{number}" for number in range(SECTION_PAGES)]


BIRDS, FARM = article_urls("birds"), article_urls("farm")
FAR = article_urls("trains") + article_urls("money")
LISTING = f"{SITE}birds/"
COPIES = {f"{SITE}print/{number}": url for number, url in enumerate(BIRDS[:2] + FARM[:6])}


def article(section, number):
    subjects, sentences = SECTIONS[section]
    subject, random = subjects.split(", ")[number], Random(f"{section} {number}")
    text = ". ".join(random.sample(sentences.split(". "), 4)).replace("{}", subject)
    links = "".join(f'<a href="{url}">More</a> ' for url in random.sample(article_urls(section), 3))
    return Reply(f"<!doctype html><html lang=en><title>The {subject}</title><p>{text}.</p><nav>{links}</nav>")


def listing():
    entries = (
        f'<article><h2><a href="{url}">The {bird} and its nest</a></h2>'
        f"<p>Where this wild bird breeds, and when the {bird} migrates…</p></article>"
        for url, bird in zip(BIRDS, SECTIONS["birds"][0].split(", "), strict=True)
    )
    return Reply(f"<!doctype html><html lang=en><title>Wild birds</title><main>{''.join(entries)}</main>")


PAGES = {url: article(name, n) for name in SECTIONS for n, url in enumerate(article_urls(name))}
PAGES |= {copy: PAGES[original] for copy, original in COPIES.items()} | {LISTING: listing()}


def crawl_words(tucuxi, urls, *more, **arguments):
    return tucuxi.crawl_words(" ".join(urls), *more, thesaurus=TOPIC, measure=None, follow=False, **arguments)


def final_scores(*folders):
    with open_results(folders) as jobs:
        return jobs.scores()


def relevant_urls(*folders):
    with open_results(folders) as jobs:
        return {page["url"] for page in jobs.pages() if page["relevant"]}
