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

// The server takes a form only once. This spares the user its second, needless answer.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.dataset.sending) event.preventDefault();
  form.dataset.sending = "yes";
  setTimeout(() => delete form.dataset.sending, 2000);
});

// A part of the page that could not be brought up to date says so.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail }) => {
    detail.target.querySelector("[data-failure]")?.removeAttribute("hidden");
  });
}
