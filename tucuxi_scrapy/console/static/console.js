// What every page does. It runs before the page is drawn, so that no click comes too early for it.
"use strict";
// The block keeps its names from the other scripts.
{
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  // One action to a press. The second click of a double click may land on the next page, on another button.
  addEventListener("click", (event) => event.detail > 1 && event.target.closest("a, button") && event.preventDefault());
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
    if (event.key === "Escape") stopWaiting(); // as the browser does
  });
  addEventListener("submit", (event) => {
    if (event.submitter?.hasAttribute("aria-busy")) event.preventDefault();
    if (event.defaultPrevented) return;
    event.submitter?.setAttribute("aria-busy", "true");
    keepPlace(document.activeElement, scrollY, event.target);
  });
  addEventListener("pageshow", stopWaiting);

  function stopWaiting() {
    for (const button of all("[aria-busy]")) button.removeAttribute("aria-busy");
  }

  // A control is found again, once it has been drawn anew, by what it is and by what its form is about.
  function describe(control) {
    const { form } = control;
    const hidden = form ? all("[type=hidden]", form).map((field) => field.value) : [];
    const what = [control.tagName, control.name, control.getAttribute("href"), control.matches("button") && control.value];
    const group = form ? form.dataset.group ?? form.getAttribute("id") ?? hidden.join() : null;
    return { what: control.id || what.join(), form: group };
  }

  // A button may have given way to another, as Pause does to Resume. Forms with one data-group count as one.
  function focusAgain({ what, form }) {
    const near = all("a, button, input, select, textarea, summary").filter(
      (control) => describe(control).form === form && !control.disabled && control.checkVisibility(),
    );
    const same = near.find((control) => describe(control).what === what);
    (same ?? (form ? near.find((control) => control.matches("button")) : null))?.focus({ preventScroll: true });
  }

  function keepPlace(control, top, sentForm) {
    const typed = valuesOf([...edited].filter((field) => field.form !== sentForm));
    sessionStorage.setItem("place", JSON.stringify({ page: thisPage(), top, typed, focus: describe(control) }));
  }

  // A link that sorts or pages keeps the place too. The next or previous rows are read from their top.
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-keeps-place]");
    if (link) keepPlace(link, scrollY + (link.rel ? Math.min(link.closest("section").getBoundingClientRect().top, 0) : 0));
  });

  // A form that leads back to its own page leaves the user where they were, unless the page names a better place.
  // What they had typed into its other forms is still there.
  const thisPage = () => [location.pathname.split("/").pop(), new URLSearchParams(location.search).get("job")].join();

  function returnToPlace() {
    if (document.querySelector("meta[http-equiv=refresh]")) return; // the page is still to come
    const place = JSON.parse(sessionStorage.getItem("place"));
    sessionStorage.removeItem("place");
    if (place?.page !== thisPage() || location.hash) return;
    restoreTyped(place.typed);
    scrollTo(0, place.top);
    if (!document.querySelector("[autofocus]")) focusAgain(place.focus);
    if (document.activeElement.type === "search") document.activeElement.selectionStart = document.activeElement.value.length;
  }

  // What is typed is kept in the history's entry. That also makes the entry a GET, so Back and Reload send no form again.
  const typedFields = () => all("form[method=post] :is(input:not([type=hidden]), select, textarea)");
  const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");
  const keyOf = (field) => [describe(field).form, field.name, isTicked(field) && field.value].join();
  const valuesOf = (fields) =>
    Object.fromEntries(fields.map((field) => [keyOf(field), isTicked(field) ? field.checked : masked(field.value)]));
  const keepTyped = () => history.replaceState({ typed: valuesOf(typedFields()) }, "", location.href);
  const edited = new Set();

  // A browser writes what it stores to disk, so the logins and keys in URLs are left out. They must be typed again.
  const MASK = "•••";
  const LOGIN = /(?<=:\/\/)[^\s/]+(?=@)|(?<=^|\s)(?!mailto:|(?:un)?like:)[^\s/:@]+:[^\s/]+(?=@)/g;
  const KEY = /(?<=[?&;#][\w.-]{0,40}(?:key|token|secret|pass|password|pwd|auth|sig|signature|session|sessionid|sid)=)[^\s&]+/gi;
  const masked = (text) => text.replace(LOGIN, MASK).replace(KEY, MASK);

  function requireSecrets(field) {
    const isMasked = new RegExp(`${MASK}@|=${MASK}`).test(field.value) && !field.hidden;
    field.setCustomValidity(isMasked ? `Passwords and keys are not kept; type yours in place of ${MASK}.` : "");
  }

  // A form with data-kept has a draft until it is sent, which is there again when this tab comes back to it.
  const draftKey = (form) => `draft ${form.dataset.kept}`;

  function keepDraft(form) {
    const typed = valuesOf(typedFields().filter((field) => field.form === form));
    try {
      sessionStorage.setItem(draftKey(form), JSON.stringify({ typed, address: form.getAttribute("action") }));
    } catch {
      sessionStorage.removeItem(draftKey(form)); // it is too long, and an earlier one would mislead
    }
  }
  addEventListener("submit", (event) => event.defaultPrevented || sessionStorage.removeItem(draftKey(event.target)));

  // What the address gives, as "Save and crawl" does, goes before the draft.
  function restoreDraft(form) {
    const given = new URLSearchParams(location.search);
    const fields = typedFields().filter((field) => field.form === form && !given.has(field.name));
    if (!restoreTyped(JSON.parse(sessionStorage.getItem(draftKey(form)))?.typed, fields)) return;
    const notice = document.getElementById("draft-notice").content.firstElementChild.cloneNode(true);
    notice.querySelector("button").addEventListener("click", () => {
      sessionStorage.removeItem(draftKey(form));
      history.replaceState(null, "");
      form.reset();
      location.reload();
    });
    form.prepend(notice);
  }

  // The link to a form leads to the profile or model that its draft is for.
  function linkToDrafts() {
    for (const link of all("a[href=new], a[href=query]")) {
      const draft = JSON.parse(sessionStorage.getItem(`draft ${link.getAttribute("href")}`));
      if (draft) link.setAttribute("href", draft.address);
    }
  }

  // An element with data-until-edited was worked out from the form as it was sent.
  function noteEdit(field) {
    edited.add(field);
    for (const stale of all("[data-until-edited]", field.form)) stale.remove();
  }

  // Tells whether it changed anything.
  function restoreTyped(values, fields = typedFields()) {
    const before = edited.size;
    for (const field of fields) {
      const typed = values?.[keyOf(field)];
      const property = isTicked(field) ? "checked" : "value";
      if (typed === undefined || typed === valuesOf([field])[keyOf(field)]) continue;
      field[property] = typed;
      noteEdit(field);
      field.closest("details")?.setAttribute("open", "");
    }
    return edited.size > before;
  }
  addEventListener("input", ({ target }) => {
    if (!target.form?.matches("[method=post]")) return;
    noteEdit(target);
    requireSecrets(target);
    keepTyped();
    if (target.form.dataset.kept) keepDraft(target.form);
  });

  // An element with data-live is drawn again from the server every two seconds. If it cannot be, the page says so.
  let drawnAt = new Date();

  async function update() {
    const hindrance = await drawLiveParts().catch(
      () => "The console does not answer. If it was started again, open the new address that it printed.",
    );
    if (!hindrance) drawnAt = new Date();
    const notice = document.getElementById("not-live");
    const text = hindrance ? `This page is as it was at ${drawnAt.toLocaleTimeString()}. ${hindrance}` : "";
    if (notice.textContent !== text) notice.textContent = text;
    setTimeout(update, 2000);
  }

  async function drawLiveParts() {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(30000) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (!response.ok) return fresh.querySelector("[role=alert]").textContent; // only this console's pages have one
    const focused = document.activeElement;
    const focus = describe(focused);
    let hindrance;
    for (const old of all("[data-live]")) {
      const now = fresh.getElementById(old.id);
      if (!now || withoutEntries(now) === withoutEntries(old) || old.querySelector("[aria-busy]")) continue;
      const selection = getSelection();
      if (!selection.isCollapsed && selection.containsNode(old, true)) {
        hindrance = "It waits while text is selected; click elsewhere to let it go on.";
      } else {
        old.replaceChildren(...now.childNodes);
      }
    }
    if (!focused.isConnected) focusAgain(focus);
    return hindrance;
  }

  // After an error a form shows what was typed into it, which is no reason to draw it again.
  function withoutEntries(part) {
    const copy = part.cloneNode(true);
    for (const field of all("input:not([type=hidden])", copy)) field.replaceWith(field.name);
    return copy.innerHTML;
  }

  addEventListener("DOMContentLoaded", () => {
    const isPosted = "posted" in document.body.dataset;
    if (isPosted) keepTyped();
    else if (history.state) restoreTyped(history.state.typed);
    else all("[data-kept]:not([data-filled])").forEach(restoreDraft);
    returnToPlace();
    if (isPosted) all("[data-kept]").forEach(keepDraft);
    typedFields().forEach(requireSecrets);
    linkToDrafts();
    if (document.querySelector("[data-live]")) setTimeout(update, 1000);
  });
}
