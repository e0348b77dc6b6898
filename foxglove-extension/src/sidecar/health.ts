import type { AlertTarget, Detector, GetStatusResponse, TopicProblems } from "../contract/generated";
import { count } from "../incidents/words";

/** What of a sidecar's status a person should know. It leaves out the counters, so it seldom changes. */
export interface Health {
  version: string;
  watching: string[];
  /** Detectors that are blind for the same reason share an entry. */
  blind: { names: string[]; obstacle: string; remedy: string }[];
  problems: string[];
  targets: AlertTarget[];
}

export function blindOf(detectors: Detector[]): Health["blind"] {
  const blind: Health["blind"] = [];
  for (const { name, obstacle, remedy } of detectors.filter(({ active }) => !active)) {
    const alike = blind.find((it) => it.obstacle === obstacle && it.remedy === remedy);
    if (!alike) blind.push({ names: [name], obstacle, remedy });
    else if (!alike.names.includes(name)) alike.names.push(name);
  }
  return blind;
}

export const problemsOf = (topics: TopicProblems[]): string[] =>
  topics.flatMap(({ topic, problems }) => problems.map((it) => (it.includes(topic) ? it : `${topic}: ${it}`)));

export function healthOf({ version, detectors, problems, topics, alert_targets }: GetStatusResponse): Health {
  const [blind, ofTopics] = [blindOf(detectors), problemsOf(topics)];
  // A target's problem is shown with the target.
  const own = problems.filter((it) => !alert_targets.some(({ problem }) => problem && it.endsWith(problem)));
  const watching = [...new Set(detectors.filter(({ active }) => active).map(({ name }) => name))];
  return { version, watching, blind, problems: [...own, ...ofTopics], targets: alert_targets };
}

export const isFailing = ({ problem, failed }: AlertTarget): boolean => !!problem || failed > 0;

/** The worst of it in two words, or nothing when all is well. */
export function trouble({ blind, problems, targets }: Health): string {
  if (targets.some(isFailing)) return "alerts failing";
  if (blind.length) return `${blind.flatMap(({ names }) => names).length} blind`;
  return problems.length ? count(problems.length, "problem") : "";
}
