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
