// Enter, or Ctrl+Enter in a text area, presses the field's own button rather than the form's first.
addEventListener("keydown", (event) => {
  const button = document.getElementById(event.target.dataset?.enter);
  const isNewLine = event.target.matches("textarea") && !event.ctrlKey && !event.metaKey;
  if (button && event.key === "Enter" && !isNewLine && !event.isComposing) {
    event.preventDefault();
    button.click();
  }
});

// A download leaves the page in place, so nothing else would end its button's wait.
addEventListener("submit", ({ submitter }) => {
  if (submitter?.matches("[data-download]")) setTimeout(() => submitter.removeAttribute("aria-busy"), 3000);
});

// A draft lives only in its form, so leaving the page by any other way asks first.
let isSubmitting = false;
addEventListener("submit", () => (isSubmitting = true));
addEventListener("pageshow", () => (isSubmitting = false));
addEventListener("beforeunload", (event) => {
  const draft = document.querySelector("[data-draft]");
  if (draft && !isSubmitting && (draft.dataset.draft || draft.value !== draft.defaultValue)) event.preventDefault();
});
