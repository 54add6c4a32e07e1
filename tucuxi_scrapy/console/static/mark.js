// The stored page runs no script. This one, in the page round it, listens to it and fills in the form.
const frame = document.querySelector("iframe");
const form = document.getElementById("marker");
const addresses = document.getElementById("addresses");

function offer(value, element) {
  form.elements.at.value = element?.closest("[data-at]")?.dataset.at ?? "";
  form.elements.value.value = value.replace(/\s+/g, " ").trim();
  form.elements.value.dispatchEvent(new Event("input", { bubbles: true })); // as if typed, so that Back keeps it
  form.elements.field.focus({ preventScroll: true });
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
  offer(selected || element.innerText, selected ? view.getSelection().getRangeAt(0).startContainer.parentElement : element);
}

// Each mark loads the page again, which must not lose the reader's place.
function listen() {
  const view = frame.contentWindow;
  view.document.addEventListener("click", pick);
  view.scrollTo(0, sessionStorage.getItem(frame.src));
  view.addEventListener("scroll", () => sessionStorage.setItem(frame.src, view.scrollY));
}

if (frame) addEventListener("load", listen);
