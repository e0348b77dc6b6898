import React, { useMemo, useRef } from "react";
import type { Incident, Status } from "../contract/generated";
import { isToReview, kindsOf, type Filter } from "../incidents/filter";
import { capital, kindWord, word } from "../incidents/words";
import { STATES } from "../memory/resolution";
import { Icon } from "./Icon";
import { useKeys } from "./keys";

const STATUSES: Status[] = [
  "STATUS_NEEDS_REVIEW",
  "STATUS_TRUSTED",
  "STATUS_UNATTRIBUTED",
  "STATUS_CONFIRMED",
  "STATUS_EXCLUDED",
];

interface Props {
  incidents: Incident[];
  shown: number;
  filter: Filter;
  onChange: (filter: Filter) => void;
  onLeave: () => void;
}

export function Filters({ incidents, shown, filter, onChange, onLeave }: Props) {
  const search = useRef<HTMLInputElement>(null);
  const waiting = useMemo(() => incidents.filter(isToReview).length, [incidents]);
  const kinds = useMemo(() => [...new Set(incidents.flatMap(kindsOf))].sort(), [incidents]);
  const change = (part: Partial<Filter>) => onChange({ ...filter, ...part });
  useKeys({ "/": () => search.current?.select(), r: () => change({ toReview: !filter.toReview }) });
  const tab = (toReview: boolean, name: string, total: number) => (
    <button aria-pressed={filter.toReview === toReview} onClick={() => change({ toReview })}>
      {name} <span className="muted">{total.toLocaleString("en")}</span>
    </button>
  );
  return (
    <div className="filters">
      <div className="tabs">
        {tab(false, "All", incidents.length)}
        {tab(true, "To review", waiting)}
      </div>
      <label className="search">
        <Icon name="search" />
        <input
          ref={search}
          aria-label="Search"
          placeholder="Search, or paste a link"
          spellCheck={false}
          value={filter.search}
          onChange={(event) => change({ search: event.target.value })}
          onKeyDown={(event) => ["Escape", "Enter", "ArrowDown"].includes(event.key) && onLeave()}
        />
        {(filter.search || filter.kind || filter.status) && <output>{shown.toLocaleString("en")}</output>}
      </label>
      <select aria-label="Status" value={filter.status} onChange={(event) => change({ status: event.target.value })}>
        <option value="">Any status</option>
        {STATUSES.map((status) => (
          <option key={status} value={status}>
            {capital(word(status))}
          </option>
        ))}
        <optgroup label="Resolution">
          {[...STATES].map(([state, name]) => (
            <option key={state} value={state}>
              {name}
            </option>
          ))}
        </optgroup>
      </select>
      <select aria-label="Kind" value={filter.kind} onChange={(event) => change({ kind: event.target.value })}>
        <option value="">Any kind</option>
        {kinds.filter(Boolean).map((kind) => (
          <option key={kind} value={kind}>
            {kindWord(kind)}
          </option>
        ))}
      </select>
    </div>
  );
}
