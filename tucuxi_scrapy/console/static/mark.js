// The stored page runs no script. This one, in the page round it, listens to it and fills in the form.
const frame = document.querySelector("iframe");
const form = document.getElementById("marker");
const addresses = document.getElementById("addresses");

// `range` begins where the value does, which tells it from the same text elsewhere in its element.
function offer(value, element, range) {
  const holder = element?.closest("[data-at]");
  form.elements.at.value = holder?.dataset.at ?? "";
  form.elements.offset.value = holder && range ? textBefore(holder, range.startContainer, range.startOffset).replace(/\s/g, "").length : 0;
  form.elements.value.value = value.replace(/\s+/g, " ").trim();
  form.elements.value.dispatchEvent(new Event("input", { bubbles: true })); // as if typed, so that Back keeps it
  form.elements.field.focus({ preventScroll: true });
}

function textBefore(element, node, offset) {
  const range = element.ownerDocument.createRange();
  range.setStart(element, 0);
  range.setEnd(node, offset);
  return range.toString();
}

// The part of the element between the line breaks round the click.
function clickedLine(element, range) {
  const line = element.ownerDocument.createRange();
  line.selectNodeContents(element);
  for (const lineBreak of element.querySelectorAll("br")) {
    if (range.comparePoint(lineBreak, 0) < 0) line.setStartAfter(lineBreak);
    else {
      line.setEndBefore(lineBreak);
      break;
    }
  }
  return line;
}

// A click after a label, as in "Capital: Brasília", means the value alone. A heading or a link has no label.
function clickedText(element, range) {
  const label = /^\s*\p{L}[^:：.\n]{0,40}(:\s|：)/u;
  if (!range || element.closest("h1, h2, h3, h4, h5, h6, a") || !element.contains(range.startContainer)) return element.innerText;
  const line = clickedLine(element, range);
  const text = element.querySelector("br") ? line.toString() : element.innerText;
  line.setEnd(range.startContainer, range.startOffset);
  return label.test(line.toString()) ? text.replace(label, "") : text;
}

function pick({ target, view }) {
  const selected = view.getSelection().toString().trim();
  const element = target.closest("body :not(mark)");
  if (!selected && !element) return;
  view.document.querySelector(".picked")?.classList.remove("picked");
  if (!selected) element.classList.add("picked");
  addresses.hidden = true;
  for (const button of addresses.querySelectorAll("[data-of]")) {
    const holder = target.closest(button.dataset.of);
    const address = holder?.dataset.address;
    button.hidden = !address;
    button.onclick = () => offer(address, holder);
    addresses.hidden &&= !address;
  }
  const range = view.getSelection().rangeCount ? view.getSelection().getRangeAt(0) : null;
  if (selected) offer(selected, range.startContainer.parentElement, range);
  else {
    const text = clickedText(element, range);
    offer(text, element, text === element.innerText ? null : range);
  }
}

// Each mark loads the page again, which must not lose the reader's place.
function listen() {
  const view = frame.contentWindow;
  view.document.addEventListener("click", pick);
  view.scrollTo(0, sessionStorage.getItem(frame.src));
  view.addEventListener("scroll", () => sessionStorage.setItem(frame.src, view.scrollY));
}

if (frame) addEventListener("load", listen);
