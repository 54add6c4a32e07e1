// The tables and the command that are shown follow the model that is chosen.
const model = document.getElementById("model");

async function showModel() {
  const chosen = model.value;
  const response = await fetch(`query?${new URLSearchParams({ model: chosen })}`);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (model.value !== chosen) return;
  for (const id of ["tables", "command"]) document.getElementById(id).replaceWith(fresh.getElementById(id));
}

model?.addEventListener("change", showModel);
// Back restores the choice, but draws the page for the model in its address.
addEventListener("pageshow", () => model && !model.selectedOptions[0].defaultSelected && showModel());
