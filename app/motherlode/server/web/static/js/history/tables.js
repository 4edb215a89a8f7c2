import { DeleteButton } from "../components/dialog.js";
import { isActive, JobStatus, Loaded } from "../components/states.js";
import { Table } from "../components/table.js";
import { get } from "../lib/api.js";
import { count, moment, money, plural } from "../lib/format.js";
import { useLoad } from "../lib/hooks.js";
import { html } from "../lib/html.js";
import { rowNoun } from "../lib/words.js";
import { Sentence } from "../search/sentence.js";
import { Listing } from "./listing.js";

const useUsage = (dataset) => useLoad((signal) => get(`datasets/${dataset.id}/usage`, {}, signal), [dataset.id]);

function WhatGoesWith({ dataset }) {
  const said = ({ standalone_jobs: searches, experiment_runs: runs }) => html`
    <p>
      Its ${plural(dataset.transactions, "order")} will be deleted${searches > 0 && `, and so will ${plural(searches, "search in it, with its result", "searches in it, with their results")}`}.
    </p>
    ${runs > 0 && html`<p>So will the bundles that ${plural(runs, "run")} of experiments found. The experiments keep their figures and settings, but runs that have not ended are cancelled.</p>`}
  `;
  return html`<${Loaded} state=${useUsage(dataset)}>${said}<//>`;
}

export function DeleteDataset({ dataset, onDeleted }) {
  return html`
    <${DeleteButton} path="datasets/${dataset.id}" what=${dataset.name} onDeleted=${onDeleted}><${WhatGoesWith} dataset=${dataset} /><//>
  `;
}

export function DeleteJob({ job, dataset, onDeleted }) {
  const result = isActive(job) ? "It is stopped." : job.itemset_count > 0 && `Its ${plural(job.itemset_count, rowNoun(job.spec))} will be deleted with it.`;
  return html`
    <${DeleteButton} path="jobs/${job.id}" what="this search" onDeleted=${onDeleted}>
      <p><strong><${Sentence} spec=${job.spec} dataset=${dataset} /></strong></p>
      <p>${result} ${dataset.name} stays${job.experiment_id && ", and the experiment keeps this run's figures"}.</p>
    <//>
  `;
}

/** A dataset's searches leave out these, which would crowd them out. */
export function ExperimentRuns({ dataset }) {
  const runs = useUsage(dataset).data?.experiment_runs;
  return runs > 0 && html`<p class="hint"><a href="#/experiments">Experiments</a> have ${plural(runs, "run")} in this data.</p>`;
}

export function DatasetTable({ datasets, onDeleted }) {
  const columns = [
    { title: "Dataset", kind: "grows", cell: ({ id, name }) => html`<a href="#/datasets/${id}">${name}</a>` },
    { title: "Orders", kind: "number", cell: (dataset) => count(dataset.transactions) },
    { title: "Items", kind: "number minor", cell: (dataset) => count(dataset.items) },
    {
      title: "Total value",
      kind: "number minor",
      cell: (dataset) => money(dataset.total_utility, dataset.shown_scale),
    },
    { title: "Added", kind: "when minor", cell: (dataset) => moment(dataset.created_at) },
    onDeleted && {
      title: "",
      kind: "tools",
      cell: (dataset) => html`<${DeleteDataset} dataset=${dataset} onDeleted=${onDeleted} />`,
    },
  ];
  return html`<${Table} label="Datasets" columns=${columns} rows=${datasets} rowKey=${({ id }) => id} />`;
}

async function withDatasets(jobs, signal) {
  const ids = [...new Set(jobs.map((job) => job.dataset_id))];
  const datasets = await Promise.all(ids.map((id) => get(`datasets/${id}`, {}, signal)));
  return jobs.map((job) => ({ ...job, dataset: datasets[ids.indexOf(job.dataset_id)] }));
}

/** The jobs of one dataset, or of all. An experiment lists its own. */
export function JobList({ dataset, status, search }) {
  const about = (job) => [job.dataset?.name, moment(job.created_at)].filter(Boolean);
  const columns = (reload) => [
    {
      title: "Search",
      kind: "grows",
      cell: (job) =>
        html`<a href="#/jobs/${job.id}"><${Sentence} spec=${job.spec} dataset=${dataset ?? job.dataset} /></a><p class="hint">${about(job).join(" · ")}</p>`,
    },
    { title: "Found", kind: "number minor", cell: (job) => count(job.itemset_count) },
    { title: "Status", cell: (job) => html`<${JobStatus} job=${job} />` },
    !dataset && {
      title: "",
      kind: "tools",
      cell: (job) => html`<${DeleteJob} job=${job} dataset=${job.dataset} onDeleted=${reload} />`,
    },
  ];
  return html`
    <${Listing}
      of="jobs" filter=${{ dataset_id: dataset?.id, status, search, standalone: true }} enrich=${dataset ? undefined : withDatasets}
      empty=${html`<p class="placeholder">${search ? "No search matches." : status ? "No search has this status." : "No searches yet."}</p>`}
    >
      ${(jobs, reload) => html`<${Table} label="Searches" columns=${columns(reload)} rows=${jobs} rowKey=${({ id }) => id} />`}
    <//>
  `;
}
