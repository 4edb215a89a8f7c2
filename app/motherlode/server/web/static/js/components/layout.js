import { useEffect, useId } from "preact/hooks";
import { html } from "../lib/html.js";
import { useRemembered } from "../lib/router.js";
import { ofRows } from "../lib/words.js";
import { Icon } from "./buttons.js";

const STEPS = ["Add data", "Find bundles", "Explore"];

export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Motherlode`;
  }, [title]);
}

/** `current` counts from 1, and `links` lead back to the steps before it. `spec` says what is to be found. */
export function Steps({ current, links = [], spec = {} }) {
  const step = (name, n) => {
    const mark = html`<span class="mark">${n + 1 < current ? html`<${Icon} name="check" />` : n + 1}</span>`;
    return html`
      <li aria-current=${n + 1 === current ? "step" : undefined}>
        ${links[n] ? html`<a href=${links[n]}>${mark}${name}</a>` : html`<span>${mark}${name}</span>`}
      </li>
    `;
  };
  return html`<ol class="steps" aria-label="Steps">${STEPS.map((name) => ofRows(name, spec)).map(step)}</ol>`;
}

export function PageHead({ title, badge, actions, children }) {
  useTitle(title);
  return html`
    <header class="page-head">
      <div>
        <div class="title"><h1>${title}</h1>${badge}</div>
        ${children && html`<p class="lede">${children}</p>`}
      </div>
      ${actions && html`<div class="actions">${actions}</div>`}
    </header>
  `;
}

export function Card({ title, hint, actions, children }) {
  const id = useId();
  return html`
    <section class="card" aria-labelledby=${id}>
      <header>
        <div><h2 id=${id}>${title}</h2>${hint && html`<p class="hint">${hint}</p>`}</div>
        ${actions && html`<div class="actions">${actions}</div>`}
      </header>
      ${children}
    </section>
  `;
}

export function Disclosure({ title, hint, open: atFirst = false, children }) {
  const [open, setOpen] = useRemembered(title, atFirst);
  return html`
    <details class="disclosure" open=${open} onToggle=${({ target }) => setOpen(target.open)}>
      <summary><${Icon} name="chevron-right" /><strong>${title}</strong>${hint && html`<span class="hint">${hint}</span>`}</summary>
      <div class="stack">${children}</div>
    </details>
  `;
}

/** Each of `figures` is `[label, value, hint]`, or false to be left out. */
export function Figures({ figures, kind = "" }) {
  return html`
    <dl class="figures ${kind}">
      ${figures
        .filter(Boolean)
        .map(
          ([label, value, hint]) =>
            html`<div><dt>${label}</dt><dd>${value}</dd>${hint && html`<dd class="hint">${hint}</dd>`}</div>`,
        )}
    </dl>
  `;
}
