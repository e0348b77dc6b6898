import type { AskResponse } from "../contract/generated";

// The shortest start of an id that the sidecar takes for a citation.
const CITATION = /(?<![\w.])([0-9a-f]{6,})(?!\w)/i;
const POLL_MS = 250;

/** An answer in pieces. Only an incident that the sidecar checked has an `id`, so nothing else can become a link. */
export function piecesOf({ answer, cited, grounding }: AskResponse): { text: string; id?: string }[] {
  if (grounding !== "GROUNDING_CITED") return [];
  return answer.split(CITATION).map((text, index) => {
    const [id, other] = index % 2 ? cited.filter((each) => each.startsWith(text.toLowerCase())) : [];
    return id && !other ? { text, id } : { text };
  });
}

/** Asks until the answer is there. Gives nothing once it is no longer wanted. */
export async function awaited(
  poll: () => Promise<AskResponse>,
  isWanted: () => boolean,
): Promise<AskResponse | undefined> {
  while (isWanted()) {
    const response = await poll();
    if (!response.pending) return isWanted() ? response : undefined;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return undefined;
}
