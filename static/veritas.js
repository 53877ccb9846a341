// Everything here adds to pages that work without it.
document.addEventListener("click", (event) => {
  if (event.target.closest("[data-print]")) window.print();
  const master = event.target.closest("[data-tick-all]");
  if (master) {
    for (const box of master.closest("table").querySelectorAll("tbody input[type=checkbox]")) {
      box.checked = master.checked;
    }
  }
});
document.addEventListener("DOMContentLoaded", () => document.querySelector("[data-errors]")?.focus());

// A draft is saved as the fields stand, even if the list beside them has not caught up.
document.addEventListener("formdata", ({ target, formData }) => {
  const source = document.getElementById(target.dataset.valuesOf);
  for (const field of source?.querySelectorAll("[name]") ?? []) {
    formData.set(field.name, field.type === "checkbox" && !field.checked ? "" : field.value);
  }
});
