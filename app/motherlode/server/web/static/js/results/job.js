// Step 3: a job, from waiting to its end.
import { ExploreChanges } from "../changes/explore.js";
import { Button, LinkButton } from "../components/buttons.js";
import { PageHead, Steps } from "../components/layout.js";
import { CopyLink } from "../components/sharing.js";
import { Empty, Failure, isActive, JobStatus, Loaded, messageOf, Notice } from "../components/states.js";
import { DeleteJob } from "../history/tables.js";
import { get, post } from "../lib/api.js";
import { count, duration, plural } from "../lib/format.js";
import { useAction, useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { address, go } from "../lib/router.js";
import { ofRows, rowNoun, WHY_INCOMPLETE } from "../lib/words.js";
import { ExploreRules } from "../rules/explore.js";
import { Sentence } from "../search/sentence.js";
import { ExploreSequences } from "../sequences/explore.js";
import { Explore, ResultDownloads } from "./explore.js";
import { Groups } from "./groups.js";
import { Suggestions } from "./suggestions.js";

const POLL_SECONDS = 0.5;
const isHoldout = ({ code }) => ["holdout_summary", "offers_tested"].includes(code);
const isRefusal = ({ code }) => code === "groups_refused";
const VIEWS = { rules: ExploreRules, changes: ExploreChanges, sequences: ExploreSequences };
const PHASES = {
  waiting: "Waiting for its turn",
  no_worker: "Waiting for a worker",
  compiling: "Starting the miner",
  preparing: "Preparing the data",
  mining: "Weighing combinations",
  merging: "Ranking the bundles",
  storing: "Saving the result",
};

export function JobView({ id, query }) {
  async function load(signal, before) {
    const job = await get(`jobs/${id}`, { wait: before && POLL_SECONDS }, signal);
    return { job, dataset: before?.dataset ?? (await get(`datasets/${job.dataset_id}`, {}, signal)) };
  }
  const state = useLoad(load, [], { again: ({ job }) => isActive(job) });
  return html`<${Loaded} state=${state}>${(loaded) => html`<${Job} ...${loaded} query=${query} />`}<//>`;
}

function titleOf(job, dataset) {
  if (job.status !== "succeeded") return `Search in ${dataset.name}`;
  return `${job.itemset_count ? plural(job.itemset_count, rowNoun(job.spec)) : `No ${rowNoun(job.spec)}s`} in ${dataset.name}`;
}

function Job({ job, dataset, query }) {
  const again = address(`datasets/${dataset.id}`, { from: job.id });
  const change = (kind) =>
    html`<${LinkButton} kind=${kind} icon="rotate-cw" href=${again}>Change and run again<//>`;
  const hasBundles = job.itemset_count > 0;
  const View = VIEWS[job.spec.find] ?? Explore;
  const tests = testsOf(job, query.get("group"));
  const notes = job.messages.notes.filter((note) => !(hasBundles && (isRefusal(note) || tests.includes(note))));
  const actions = html`
    <${CopyLink} />
    <${DeleteJob} job=${job} dataset=${dataset} onDeleted=${() => go(`datasets/${dataset.id}`)} />
    ${job.experiment_id && html`<${LinkButton} icon="flask-conical" href="#/experiments/${job.experiment_id}">Its experiment<//>`}
    ${hasBundles && html`${change()}<${ResultDownloads} job=${job} query=${query} />`}
  `;
  return html`
    <${Steps} current=${isActive(job) ? 2 : 3} links=${["#/", again]} spec=${job.spec} />
    <${PageHead} title=${titleOf(job, dataset)} badge=${html`<${JobStatus} job=${job} />`} actions=${actions}>
      <${Sentence} spec=${job.spec} dataset=${dataset} />
    <//>
    ${hasBundles && html`<${Caveats} job=${job} dataset=${dataset} holdout=${tests} />`}
    ${isActive(job) && html`<${Progress} job=${job} />`}
    ${hasBundles && html`<${job.spec.by ? Groups : View} Explore=${View} job=${job} dataset=${dataset} query=${query} />`}
    ${!isActive(job) && !hasBundles && html`<div class="card"><${NoResult} job=${job} dataset=${dataset} actions=${change("primary")} /></div>`}
    ${notes.length > 0 && html`<div class="notes"><${Suggestions} job=${job} dataset=${dataset} messages=${notes} areNotes /></div>`}
  `;
}

/** The notes on the orders held out: under `by`, those of the group being shown, or else of the largest. */
function testsOf(job, group) {
  const notes = job.messages.notes.filter(isHoldout);
  return notes.filter(({ params }) => params.group === (group || notes[0].params.group));
}

/** What to know before acting on the bundles. */
function Caveats({ job, dataset, holdout }) {
  const advice = [...job.messages.notes.filter(isRefusal), ...job.messages.advice];
  const doubt = messageOf(job, "possibly_chance") ? "These bundles may be chance." : "Before you act on this";
  const title = job.complete ? doubt : `This result is incomplete: ${ofRows(WHY_INCOMPLETE[job.stop_reason] ?? "", job.spec)}`;
  const said = (messages, areNotes) =>
    html`<${Suggestions} job=${job} dataset=${dataset} messages=${messages} areNotes=${areNotes} />`;
  return html`
    ${(!job.complete || advice.length > 0) && html`<${Notice} tone="warning" title=${title}>${said(advice)}<//>`}
    ${holdout.length > 0 && html`<${Notice} tone="neutral" icon="flask-conical" title="Tested on later orders">${said(holdout, true)}<//>`}
  `;
}

function Progress({ job }) {
  const cancelling = useAction(() => post(`jobs/${job.id}/cancel`));

  const seconds = job.started_at && Math.floor((Date.now() - new Date(job.started_at)) / 1000);
  const facts = [
    `${Math.floor(job.progress * 100)}%`,
    `${count(job.found)} found so far`,
    seconds > 0 && duration(seconds),
  ];
  return html`
    <div class="card progress">
      <h2 role="status">${ofRows(PHASES[job.phase] ?? PHASES.mining, job.spec)}…</h2>
      <progress aria-label="Progress" value=${job.progress || undefined} key=${job.progress > 0} />
      <p>${facts.filter(Boolean).join(" · ")}</p>
      ${job.notice && html`<${Notice} tone="warning"><p>${job.notice}</p><//>`}
      <${Button} icon="ban" busy=${cancelling.busy} onClick=${cancelling.run}>Cancel<//>
      <${Failure} error=${cancelling.error} />
      <p class="hint">You can leave this page. The search goes on, and stays in the history.</p>
    </div>
  `;
}

function NoResult({ job, dataset, actions }) {
  if (job.status === "cancelled") {
    return html`<${Empty} icon="ban" title="This search was cancelled" actions=${actions}><p>It has no result.</p><//>`;
  }
  if (job.status === "failed") {
    return html`<${Empty} icon="circle-alert" title="This search failed" actions=${actions}><${Suggestions} job=${job} dataset=${dataset} messages=${[job.error.reason]} /><//>`;
  }
  const none = messageOf(job, "nothing_beats_chance") ? "Nothing here beats chance" : "Nothing was found";
  const title = job.complete ? none : `No ${rowNoun(job.spec)} was found, but some may exist`;
  const cause = { time_limit: "Time ran out first.", heuristic: "A swarm algorithm may miss bundles." }[
    job.stop_reason
  ];
  return html`
    <${Empty} icon=${job.complete ? "search-x" : "triangle-alert"} title=${title} actions=${actions}>
      ${cause && html`<p>${cause}</p>`}
      <${Suggestions} job=${job} dataset=${dataset} messages=${job.messages.advice} />
    <//>
  `;
}
