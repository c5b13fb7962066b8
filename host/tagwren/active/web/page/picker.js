import { byId, element } from "./dom.js";

/**
 * Asks in the page's one dialog. Resolves to the text typed or, given `search`, to the value of
 * the row chosen; or to null if cancelled. `search(text)` gives `{rows: [{value, shown}], hint}`.
 */
export function ask({ title, text = "", hint = "", search = null }) {
  const [dialog, input, list] = ["picker", "picker-input", "picker-rows"].map(byId);
  let rows = [];
  let chosen = 0;
  let searching = Promise.resolve();

  function choose(index) {
    chosen = Math.max(0, Math.min(index, rows.length - 1));
    [...list.children].forEach((row, at) => row.setAttribute("aria-selected", at === chosen));
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  return new Promise((resolve, reject) => {
    function finish(value) {
      resolve(value);
      dialog.close();
      input.blur();
    }

    async function refresh() {
      const found = await search(input.value);
      rows = found.rows;
      byId("picker-hint").textContent = found.hint ?? hint;
      const item = (row) => element("li", { role: "option", onclick: () => finish(row.value) }, row.shown);
      list.replaceChildren(...rows.map(item));
      choose(0);
    }

    input.oninput = () => {
      if (!search) return;
      searching = searching.then(refresh).catch((error) => {
        reject(error);
        dialog.close();
      });
    };
    dialog.oncancel = () => finish(null);
    dialog.onkeydown = async (event) => {
      event.stopPropagation();
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.isComposing || !(step || event.key === "Enter")) return;
      event.preventDefault();
      await searching;
      if (step) choose(chosen + step);
      else if (!search) finish(input.value.trim());
      else if (rows.length) finish(rows[chosen].value);
    };

    byId("picker-title").textContent = title;
    byId("picker-hint").textContent = hint;
    list.replaceChildren();
    input.value = text;
    dialog.showModal();
    input.oninput();
  });
}
