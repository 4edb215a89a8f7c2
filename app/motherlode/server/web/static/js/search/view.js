// Step 2: a dataset, and the form that starts a search in it.
import { useState } from "preact/hooks";
import { CHANGES_HINT, withFirstSides } from "../changes/sides.js";
import { Button } from "../components/buttons.js";
import { Cures } from "../components/cures.js";
import { Choice } from "../components/fields.js";
import { Form } from "../components/form.js";
import { Card, Disclosure, PageHead, Steps } from "../components/layout.js";
import { CopyLink, DownloadMenu } from "../components/sharing.js";
import { Loaded, Notice } from "../components/states.js";
import { DeleteDataset, ExperimentRuns, JobList } from "../history/tables.js";
import { AddNewerSales } from "../importing/append.js";
import { ImportReport } from "../importing/report.js";
import { get, post, RequestError } from "../lib/api.js";
import { money, period, plural } from "../lib/format.js";
import { useAction, useIsShown, useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { takes } from "../lib/options.js";
import { go, useRemembered } from "../lib/router.js";
import { GAIN, ofRows } from "../lib/words.js";
import { RULES_HINT } from "../rules/settings.js";
import { SEQUENCES_HINT } from "../sequences/settings.js";
import { changed, draftOf, specOf, withGoal } from "./draft.js";
import { Sentence } from "./sentence.js";
import { AdvancedSettings, Settings, Sides, specChoices } from "./settings.js";

/** By `find`: a word on what it gives, and the button that starts it. */
const QUESTIONS = {
  itemsets: ["A bundle is a set of items that are bought in the same order.", "Find the best bundles"],
  rules: [RULES_HINT, "Find what to offer"],
  sequences: [SEQUENCES_HINT, "Find what comes next"],
  changes: [CHANGES_HINT, "Find what changed"],
};

function unlessDeleted(failure) {
  if (failure.code !== "not_found") throw failure;
}

/** With `?from=JOB`, the form starts from that job's spec, and with `change`, at that field. */
export function DatasetView({ id, query }) {
  const from = query.get("from");
  const load = (signal) =>
    Promise.all([
      get(`datasets/${id}`, {}, signal),
      get(`datasets/${id}/defaults`, {}, signal),
      from && get(`jobs/${encodeURIComponent(from)}`, {}, signal).catch(unlessDeleted),
    ]);
  return html`
    <${Loaded} state=${useLoad(load, [from])}>
      ${([dataset, defaults, earlier]) => html`<${Dataset} key=${earlier?.id} dataset=${dataset} defaults=${defaults} earlier=${earlier} query=${query} />`}
    <//>
  `;
}

function Dataset({ dataset, defaults, earlier, query }) {
  const [draft, setDraft] = useRemembered("draft", draftOf(earlier ? withGoal(earlier.spec, defaults.min_support) : defaults));
  const about = [
    plural(dataset.transactions, "order"),
    plural(dataset.items, "item"),
    `${money(dataset.total_utility, dataset.shown_scale)} in total`,
    period(dataset),
  ];
  const spmf = { text: "This data as SPMF", detail: ".txt", path: `datasets/${dataset.id}/export` };
  const asSequences = { ...spmf, text: "Customers' histories as SPMF", query: { sequences: true } };
  const actions = html`
    <${CopyLink} />
    <${DeleteDataset} dataset=${dataset} onDeleted=${() => go("history")} />
    <${AddNewerSales} dataset=${dataset} />
    <${DownloadMenu} files=${dataset.has_customers && dataset.first_time ? [spmf, asSequences] : [spmf]} />
  `;
  return html`
    <${Steps} current=${2} links=${["#/"]} spec=${draft} />
    <${PageHead} title=${dataset.name} actions=${actions}>${about.filter(Boolean).join(" · ")}<//>
    ${query.get("from") && !earlier && html`<${Notice} tone="warning"><p>That search has been deleted, so the form starts from the usual settings.</p><//>`}
    <${Search} dataset=${dataset} defaults=${defaults} earlier=${earlier} draft=${draft} setDraft=${setDraft} startAt=${query.get("change")} />
    <div class="two-columns">
      <${Card} title="Searches in this data"><${JobList} dataset=${dataset} /><${ExperimentRuns} dataset=${dataset} /><//>
      <${Card} title="Import report">
        <${ImportReport} report=${dataset.report} />
      <//>
    </div>
  `;
}

/** `defaults` is what a spec with no goal means here, written out so that it can be seen and changed. */
function Search({ dataset, defaults, earlier, draft, setDraft, startAt }) {
  // New controls hold nothing half typed.
  const [starts, setStarts] = useState(0);
  const shown = useIsShown();
  const search = useAction(async () => {
    const job = await post("jobs", { dataset_id: dataset.id, ...specOf(draft, dataset) });
    if (shown.current) go(`jobs/${job.id}`);
  });
  function change(name, value) {
    search.clear();
    const filled = (next) => (name === "find" ? withFirstSides(next, dataset) : next);
    setDraft((before) => filled(changed(before, name, value)));
  }
  function startFrom(spec) {
    search.clear();
    setDraft(draftOf(spec));
    setStarts(starts + 1);
  }
  const cure = (changes) => startFrom({ ...specOf(draft, dataset), ...changes });
  const remedies = html`<${Cures} cures=${search.error?.reason?.cures} onChoose=${cure} />`;
  const [hint, action] = QUESTIONS[draft.find] ?? QUESTIONS.itemsets;
  const isDefault = JSON.stringify(draft) === JSON.stringify(draftOf(defaults));
  return html`
    <${Form} values=${draft} onChange=${change} error=${search.error} remedies=${remedies} onSubmit=${search.run} startAt=${startAt} aria-label="Search">
      <div class="card search">
        <div class="question"><${Choice} name="find" options=${specChoices("find")} /></div>
        <div class="launch">
          <div>
            <h2>${draftSentence(draft, dataset)}</h2>
            <p class="hint">${hint} ${draft.measure === "gain" && GAIN}</p>
          </div>
          ${!isDefault && html`<${Button} kind="quiet" onClick=${() => startFrom(defaults)}>Reset<//>`}
          <${Button} kind="primary large" type="submit" icon="arrow-right" busy=${search.busy}>${action}<//>
        </div>
        ${draft.find === "changes" && html`<${Sides} key=${starts} dataset=${dataset} draft=${draft} />`}
        <${Disclosure} title="Adjust the search" hint=${takes(draft, "holdout") ? "Measure, size, items, dates, a test on later orders" : "Size, items, dates"} open=${Boolean(earlier)}>
          <${Settings} key=${starts} dataset=${dataset} draft=${draft} />
        <//>
        <${Disclosure} title="Advanced" hint=${takes(draft, "algorithm") ? "Algorithms, regularity, limits" : "Limits"} open=${Boolean(earlier) && earlier.complete === false}>
          <${AdvancedSettings} draft=${draft} />
        <//>
      </div>
    <//>
  `;
}

function draftSentence(draft, dataset) {
  try {
    return html`<${Sentence} spec=${specOf(draft, dataset)} dataset=${dataset} />`;
  } catch (failure) {
    if (failure instanceof RequestError) return ofRows("Bundles that meet the settings below.", draft);
    throw failure;
  }
}
