// Showing, as a schedule is typed, the runs that would follow Save.

import { fieldsOf } from "./forms.js";
import { ask, noteStale, parsed, pause } from "./requests.js";

/** The runs depend on the time too. */
const SECONDS_VALID = 20;

/** @param {HTMLElement} box @param {HTMLFormElement} form */
export function preview(box, form) {
  let latest = 0;
  let asked = "";
  const update = async () => {
    const own = ++latest;
    asked = fieldsOf(form).toString();
    box.ariaBusy = "true";
    await pause(0.15);
    if (own !== latest) return;
    const reply = await ask(box.dataset.source ?? "", fieldsOf(form));
    if (own !== latest) return;
    noteStale("preview", reply?.status !== 200);
    // A page that is scrolled to its end would slide if it got shorter, and Save with it.
    box.parentElement?.style.setProperty("min-height", `${box.parentElement.getBoundingClientRect().height}px`);
    box.replaceChildren(...parsed(reply?.status === 200 ? reply.text : "").body.childNodes);
    box.ariaBusy = null;
    for (const fault of box.querySelectorAll("[data-about]")) {
      const label = form.querySelector(`label[for="${CSS.escape(fault.getAttribute("data-about") ?? "")}"]`);
      if (label) fault.prepend(`${label.textContent}: `);
    }
    await pause(SECONDS_VALID);
    if (own === latest) update();
  };
  // A date that stays unfinished raises no `input`.
  for (const kind of ["input", "keyup"]) {
    form.addEventListener(kind, () => fieldsOf(form).toString() === asked || update());
  }
  update();
}
