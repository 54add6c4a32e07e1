// Builds each page of this site from its file in /data/.
const main = document.querySelector("main");

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

async function show(name) {
  const { title, paragraphs = [], links = [], more } = await (await fetch(`/data/${name}.json`)).json();
  if (title) {
    document.title = title;
    add(main, "h1", { textContent: title });
  }
  for (const textContent of paragraphs) add(main, "p", { textContent });
  for (const { href, text } of links) add(add(main, "p"), "a", { href, textContent: text });
  if (more) {
    const button = add(main, "button", { textContent: "Load more" });
    button.onclick = () => {
      button.remove();
      show(more);
    };
  }
}

show(document.currentScript.dataset.page);
