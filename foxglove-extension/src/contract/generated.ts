// Generated from proto/ by scripts/generate.
export type Evidence = "EVIDENCE_UNSPECIFIED" | "EVIDENCE_UNEXPECTED_VALUE" | "EVIDENCE_LATE" | "EVIDENCE_FROZEN" | "EVIDENCE_RARE_MODE" | "EVIDENCE_PRECEDES_FAILURES";
export type FailureClass = "FAILURE_CLASS_UNSPECIFIED" | "FAILURE_CLASS_PERCEPTION" | "FAILURE_CLASS_LOCALISATION" | "FAILURE_CLASS_PLANNING" | "FAILURE_CLASS_CONTROL" | "FAILURE_CLASS_MANIPULATION" | "FAILURE_CLASS_CONFIGURATION" | "FAILURE_CLASS_HARDWARE" | "FAILURE_CLASS_NETWORK" | "FAILURE_CLASS_ENVIRONMENT" | "FAILURE_CLASS_OPERATOR";
export type Method = "METHOD_UNSPECIFIED" | "METHOD_EXPLICIT" | "METHOD_TEMPORAL" | "METHOD_SPATIAL" | "METHOD_UPSTREAM" | "METHOD_COVERAGE" | "METHOD_EVIDENCE";
export type Part = "PART_UNSPECIFIED" | "PART_ORIGIN" | "PART_ECHO" | "PART_REACTION" | "PART_DECOY";
export type RefusalKind = "REFUSAL_KIND_UNSPECIFIED" | "REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW" | "REFUSAL_KIND_NEARNESS_ONLY" | "REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION" | "REFUSAL_KIND_AMBIGUOUS_DECISION" | "REFUSAL_KIND_DIFFERENT_CLOCKS" | "REFUSAL_KIND_OTHER_TENANT" | "REFUSAL_KIND_NO_DECISION_TOPICS" | "REFUSAL_KIND_OUTSIDE_SOFTWARE" | "REFUSAL_KIND_LEADS_TIED" | "REFUSAL_KIND_BELOW_THRESHOLD" | "REFUSAL_KIND_THIN_BASELINE" | "REFUSAL_KIND_SUGGESTED";
export type ResolutionState = "RESOLUTION_STATE_UNSPECIFIED" | "RESOLUTION_STATE_OPEN" | "RESOLUTION_STATE_INVESTIGATING" | "RESOLUTION_STATE_RESOLVED" | "RESOLUTION_STATE_DUPLICATE" | "RESOLUTION_STATE_WONT_FIX";
export type Role = "ROLE_UNSPECIFIED" | "ROLE_DECISION" | "ROLE_SIGNAL" | "ROLE_OUTCOME";
export type Status = "STATUS_UNSPECIFIED" | "STATUS_TRUSTED" | "STATUS_NEEDS_REVIEW" | "STATUS_UNATTRIBUTED" | "STATUS_CONFIRMED" | "STATUS_EXCLUDED";
export interface AddNoteRequest {
  note?: Note;
}
export interface AddNoteResponse {
  incident?: Incident;
}
export interface AddReviewRequest {
  review?: Review;
}
export interface AddReviewResponse {
  incident?: Incident;
}
export interface AlertTarget {
  name: string;
  to: string;
  waiting: number;
  sent: number;
  failed: number;
  last_sent_ns: bigint;
  next_try_ns: bigint;
  problem: string;
}
export interface BaselineSummary {
  id: string;
  recordings: number;
  seconds: number;
  thin: boolean;
}
export interface Binding {
  topic: string;
  time_ns: bigint;
  end_ns: bigint;
  method: Method;
  score: number;
  confidence: number;
  credit: number;
  reasons: string[];
  fields: string[];
  messages: number;
  incident_id: string;
  part: Part;
  evidence: Evidence[];
  calibration_reviews: number;
}
export interface BridgeStatus {
  url: string;
  connected: boolean;
  subprotocol: string;
  gaps: Gap[];
}
export interface CatchUpRequest {
  cursor: string;
}
export interface CatchUpResponse {
  incidents: Incident[];
  withdrawn: string[];
  cursor: string;
  more: boolean;
  reset: boolean;
}
export interface Clip {
  path: string;
  start_ns: bigint;
  end_ns: bigint;
  missing: string[];
  pending: boolean;
  removed: boolean;
}
export interface Counters {
  messages: bigint;
  bytes: bigint;
  dropped: bigint;
  malformed: bigint;
  late: bigint;
  incidents: bigint;
  repeats: bigint;
  clips_written: bigint;
  clips_failed: bigint;
  bridge_losses: bigint;
  clock_jumps: bigint;
  duplicate_batches: bigint;
  sender_dropped: bigint;
  store_failures: bigint;
  stalled_clients: bigint;
  incidents_dropped: bigint;
}
export interface Departure {
  topic: string;
  field: string;
  role: Role;
  part: Part;
  time_ns: bigint;
  end_ns: bigint;
  evidence: Evidence;
  reason: string;
  gist: string;
}
export interface Detector {
  name: string;
  outcome_kind: string;
  topic: string;
  active: boolean;
  obstacle: string;
  remedy: string;
}
export interface Excerpt {
  series: Series[];
}
export interface Gap {
  start_ns: bigint;
  end_ns: bigint;
  cause: string;
}
export interface GetIncidentRequest {
  id: string;
  with_excerpt: boolean;
}
export interface GetIncidentResponse {
  incident?: Incident;
  excerpt?: Excerpt;
  recurrence?: Recurrence;
  account: string;
}
export type GetStatusRequest = Record<string, never>;
export interface GetStatusResponse {
  version: string;
  robot_id: string;
  uptime_s: number;
  bridge?: BridgeStatus;
  ring?: RingStatus;
  topics: TopicStatus[];
  counters?: Counters;
  problems: string[];
  clips_pending: number;
  alert_targets: AlertTarget[];
  detectors: Detector[];
}
export interface Identity {
  tenant_id: string;
  robot_id: string;
  embodiment: string;
  policy_version: string;
  task_id: string;
  model_hash: string;
  boot_id: string;
  episode_id: string;
  site: string;
}
export interface Incident {
  id: string;
  recording: string;
  outcome?: Outcome;
  bindings: Binding[];
  status: Status;
  refusal?: Refusal;
  clip?: Clip;
  engine_status: Status;
  identity?: Identity;
  origin?: Origin;
  repeats: number;
  window_ns: bigint;
  caveats: string[];
  reviews: Review[];
  reported?: ReportedOutcome;
  notes: Note[];
  chain: Departure[];
  baseline?: BaselineSummary;
  calibration_id: string;
  linked_to: string;
  linked: LinkedIncident[];
  position?: Position;
  resolution?: Resolution;
  earlier_resolutions: Resolution[];
  summary: string;
  utc_offset_s?: number;
  pinned: boolean;
}
export interface LinkedIncident {
  id: string;
  outcome?: Outcome;
  possible_cause: string;
}
export interface Note {
  incident_id: string;
  time_ns?: bigint;
  text: string;
  author: string;
  noted_ns: bigint;
}
export interface Origin {
  fingerprint: string;
  episode: string;
  clock_jumps: number;
  start_ns: bigint;
  config_id: string;
  cut_from: string;
}
export interface Outcome {
  kind: string;
  topic: string;
  time_ns: bigint;
  rule: string;
  condition: string;
  detail: string;
  held_from_start: boolean;
  decision_id: string;
  key: string;
  suggested: boolean;
}
export interface PlayRequest {
  incident_id: string;
  from_ns?: bigint;
  speed: number;
}
export interface PlayResponse {
  playback?: Playback;
}
export interface Playback {
  incident_id: string;
  start_ns: bigint;
  end_ns: bigint;
  time_ns: bigint;
  finished: boolean;
}
export interface Position {
  x: number;
  y: number;
  z: number;
  frame: string;
}
export interface Recurrence {
  pattern_id: string;
  earlier: number;
  returned: boolean;
  fix?: Resolution;
}
export interface Refusal {
  kind: RefusalKind;
  reason: string;
}
export interface ReportedOutcome {
  time_ns: bigint;
  kind: string;
  note: string;
  decision_id: string;
  window_ns: bigint;
  position: number[];
  tenant_id: string;
  robot_id: string;
  boot_id: string;
  episode: string;
  suggested: boolean;
  weak: boolean;
}
export interface Resolution {
  incident_id: string;
  state: ResolutionState;
  cause: string;
  fix: string;
  ticket: string;
  failure_class: FailureClass;
  duplicate_of: string;
  fixed_ns: bigint;
  fixed_in: string;
  author: string;
  written_ns: bigint;
}
export interface Review {
  incident_id: string;
  verdict: Status;
  topic: string;
  time_ns: bigint;
  end_ns: bigint;
  reviewer: string;
  reviewed_ns: bigint;
  note: string;
  outside_software: boolean;
  replaced_status: Status;
  replaced_topic: string;
  replaced_time_ns: bigint;
  linked_ids: string[];
}
export interface RingStatus {
  capacity_bytes: bigint;
  used_bytes: bigint;
  whole_s: number;
}
export interface SaveRequest {
  label: string;
}
export interface SaveResponse {
  incident?: Incident;
}
export interface Series {
  topic: string;
  field: string;
  role: Role;
  offsets_s: number[];
  values: number[];
  labels: string[];
  expected: number[];
  tolerance: number;
  unit: string;
}
export interface TopicStatus {
  topic: string;
  schema: string;
  role: Role;
  subscribed: boolean;
  messages: bigint;
  rate_hz: number;
  bytes_per_s: number;
  age_s?: number;
  limited: bigint;
  overwritten: bigint;
  problems: string[];
}
export interface Update {
  sequence: bigint;
  cursor: string;
  incidents: Incident[];
  withdrawn: string[];
  playback?: Playback;
}
export interface Messages {
  AddNoteRequest: AddNoteRequest;
  AddNoteResponse: AddNoteResponse;
  AddReviewRequest: AddReviewRequest;
  AddReviewResponse: AddReviewResponse;
  AlertTarget: AlertTarget;
  BaselineSummary: BaselineSummary;
  Binding: Binding;
  BridgeStatus: BridgeStatus;
  CatchUpRequest: CatchUpRequest;
  CatchUpResponse: CatchUpResponse;
  Clip: Clip;
  Counters: Counters;
  Departure: Departure;
  Detector: Detector;
  Excerpt: Excerpt;
  Gap: Gap;
  GetIncidentRequest: GetIncidentRequest;
  GetIncidentResponse: GetIncidentResponse;
  GetStatusRequest: GetStatusRequest;
  GetStatusResponse: GetStatusResponse;
  Identity: Identity;
  Incident: Incident;
  LinkedIncident: LinkedIncident;
  Note: Note;
  Origin: Origin;
  Outcome: Outcome;
  PlayRequest: PlayRequest;
  PlayResponse: PlayResponse;
  Playback: Playback;
  Position: Position;
  Recurrence: Recurrence;
  Refusal: Refusal;
  ReportedOutcome: ReportedOutcome;
  Resolution: Resolution;
  Review: Review;
  RingStatus: RingStatus;
  SaveRequest: SaveRequest;
  SaveResponse: SaveResponse;
  Series: Series;
  TopicStatus: TopicStatus;
  Update: Update;
}
export const ENUMS: Record<string, Record<number, string>> = {
  Evidence: {"0":"EVIDENCE_UNSPECIFIED","1":"EVIDENCE_UNEXPECTED_VALUE","2":"EVIDENCE_LATE","3":"EVIDENCE_FROZEN","4":"EVIDENCE_RARE_MODE","5":"EVIDENCE_PRECEDES_FAILURES"},
  FailureClass: {"0":"FAILURE_CLASS_UNSPECIFIED","1":"FAILURE_CLASS_PERCEPTION","2":"FAILURE_CLASS_LOCALISATION","3":"FAILURE_CLASS_PLANNING","4":"FAILURE_CLASS_CONTROL","5":"FAILURE_CLASS_MANIPULATION","6":"FAILURE_CLASS_CONFIGURATION","7":"FAILURE_CLASS_HARDWARE","8":"FAILURE_CLASS_NETWORK","9":"FAILURE_CLASS_ENVIRONMENT","10":"FAILURE_CLASS_OPERATOR"},
  Method: {"0":"METHOD_UNSPECIFIED","1":"METHOD_EXPLICIT","2":"METHOD_TEMPORAL","3":"METHOD_SPATIAL","4":"METHOD_UPSTREAM","5":"METHOD_COVERAGE","6":"METHOD_EVIDENCE"},
  Part: {"0":"PART_UNSPECIFIED","1":"PART_ORIGIN","2":"PART_ECHO","3":"PART_REACTION","4":"PART_DECOY"},
  RefusalKind: {"0":"REFUSAL_KIND_UNSPECIFIED","1":"REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW","2":"REFUSAL_KIND_NEARNESS_ONLY","3":"REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION","4":"REFUSAL_KIND_AMBIGUOUS_DECISION","5":"REFUSAL_KIND_DIFFERENT_CLOCKS","6":"REFUSAL_KIND_OTHER_TENANT","7":"REFUSAL_KIND_NO_DECISION_TOPICS","8":"REFUSAL_KIND_OUTSIDE_SOFTWARE","9":"REFUSAL_KIND_LEADS_TIED","10":"REFUSAL_KIND_BELOW_THRESHOLD","11":"REFUSAL_KIND_THIN_BASELINE","12":"REFUSAL_KIND_SUGGESTED"},
  ResolutionState: {"0":"RESOLUTION_STATE_UNSPECIFIED","1":"RESOLUTION_STATE_OPEN","2":"RESOLUTION_STATE_INVESTIGATING","3":"RESOLUTION_STATE_RESOLVED","4":"RESOLUTION_STATE_DUPLICATE","5":"RESOLUTION_STATE_WONT_FIX"},
  Role: {"0":"ROLE_UNSPECIFIED","1":"ROLE_DECISION","2":"ROLE_SIGNAL","3":"ROLE_OUTCOME"},
  Status: {"0":"STATUS_UNSPECIFIED","1":"STATUS_TRUSTED","2":"STATUS_NEEDS_REVIEW","3":"STATUS_UNATTRIBUTED","4":"STATUS_CONFIRMED","5":"STATUS_EXCLUDED"},
};
export const FIELDS: Record<string, Record<string, [type: string, suffix: "" | "?" | "[]"]>> = {
  AddNoteRequest: { note: ["Note", "?"] },
  AddNoteResponse: { incident: ["Incident", "?"] },
  AddReviewRequest: { review: ["Review", "?"] },
  AddReviewResponse: { incident: ["Incident", "?"] },
  AlertTarget: { name: ["string", ""], to: ["string", ""], waiting: ["number", ""], sent: ["number", ""], failed: ["number", ""], last_sent_ns: ["bigint", ""], next_try_ns: ["bigint", ""], problem: ["string", ""] },
  BaselineSummary: { id: ["string", ""], recordings: ["number", ""], seconds: ["number", ""], thin: ["boolean", ""] },
  Binding: { topic: ["string", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], method: ["Method", ""], score: ["number", ""], confidence: ["number", ""], credit: ["number", ""], reasons: ["string", "[]"], fields: ["string", "[]"], messages: ["number", ""], incident_id: ["string", ""], part: ["Part", ""], evidence: ["Evidence", "[]"], calibration_reviews: ["number", ""] },
  BridgeStatus: { url: ["string", ""], connected: ["boolean", ""], subprotocol: ["string", ""], gaps: ["Gap", "[]"] },
  CatchUpRequest: { cursor: ["string", ""] },
  CatchUpResponse: { incidents: ["Incident", "[]"], withdrawn: ["string", "[]"], cursor: ["string", ""], more: ["boolean", ""], reset: ["boolean", ""] },
  Clip: { path: ["string", ""], start_ns: ["bigint", ""], end_ns: ["bigint", ""], missing: ["string", "[]"], pending: ["boolean", ""], removed: ["boolean", ""] },
  Counters: { messages: ["bigint", ""], bytes: ["bigint", ""], dropped: ["bigint", ""], malformed: ["bigint", ""], late: ["bigint", ""], incidents: ["bigint", ""], repeats: ["bigint", ""], clips_written: ["bigint", ""], clips_failed: ["bigint", ""], bridge_losses: ["bigint", ""], clock_jumps: ["bigint", ""], duplicate_batches: ["bigint", ""], sender_dropped: ["bigint", ""], store_failures: ["bigint", ""], stalled_clients: ["bigint", ""], incidents_dropped: ["bigint", ""] },
  Departure: { topic: ["string", ""], field: ["string", ""], role: ["Role", ""], part: ["Part", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], evidence: ["Evidence", ""], reason: ["string", ""], gist: ["string", ""] },
  Detector: { name: ["string", ""], outcome_kind: ["string", ""], topic: ["string", ""], active: ["boolean", ""], obstacle: ["string", ""], remedy: ["string", ""] },
  Excerpt: { series: ["Series", "[]"] },
  Gap: { start_ns: ["bigint", ""], end_ns: ["bigint", ""], cause: ["string", ""] },
  GetIncidentRequest: { id: ["string", ""], with_excerpt: ["boolean", ""] },
  GetIncidentResponse: { incident: ["Incident", "?"], excerpt: ["Excerpt", "?"], recurrence: ["Recurrence", "?"], account: ["string", ""] },
  GetStatusRequest: {  },
  GetStatusResponse: { version: ["string", ""], robot_id: ["string", ""], uptime_s: ["number", ""], bridge: ["BridgeStatus", "?"], ring: ["RingStatus", "?"], topics: ["TopicStatus", "[]"], counters: ["Counters", "?"], problems: ["string", "[]"], clips_pending: ["number", ""], alert_targets: ["AlertTarget", "[]"], detectors: ["Detector", "[]"] },
  Identity: { tenant_id: ["string", ""], robot_id: ["string", ""], embodiment: ["string", ""], policy_version: ["string", ""], task_id: ["string", ""], model_hash: ["string", ""], boot_id: ["string", ""], episode_id: ["string", ""], site: ["string", ""] },
  Incident: { id: ["string", ""], recording: ["string", ""], outcome: ["Outcome", "?"], bindings: ["Binding", "[]"], status: ["Status", ""], refusal: ["Refusal", "?"], clip: ["Clip", "?"], engine_status: ["Status", ""], identity: ["Identity", "?"], origin: ["Origin", "?"], repeats: ["number", ""], window_ns: ["bigint", ""], caveats: ["string", "[]"], reviews: ["Review", "[]"], reported: ["ReportedOutcome", "?"], notes: ["Note", "[]"], chain: ["Departure", "[]"], baseline: ["BaselineSummary", "?"], calibration_id: ["string", ""], linked_to: ["string", ""], linked: ["LinkedIncident", "[]"], position: ["Position", "?"], resolution: ["Resolution", "?"], earlier_resolutions: ["Resolution", "[]"], summary: ["string", ""], utc_offset_s: ["number", "?"], pinned: ["boolean", ""] },
  LinkedIncident: { id: ["string", ""], outcome: ["Outcome", "?"], possible_cause: ["string", ""] },
  Note: { incident_id: ["string", ""], time_ns: ["bigint", "?"], text: ["string", ""], author: ["string", ""], noted_ns: ["bigint", ""] },
  Origin: { fingerprint: ["string", ""], episode: ["string", ""], clock_jumps: ["number", ""], start_ns: ["bigint", ""], config_id: ["string", ""], cut_from: ["string", ""] },
  Outcome: { kind: ["string", ""], topic: ["string", ""], time_ns: ["bigint", ""], rule: ["string", ""], condition: ["string", ""], detail: ["string", ""], held_from_start: ["boolean", ""], decision_id: ["string", ""], key: ["string", ""], suggested: ["boolean", ""] },
  PlayRequest: { incident_id: ["string", ""], from_ns: ["bigint", "?"], speed: ["number", ""] },
  PlayResponse: { playback: ["Playback", "?"] },
  Playback: { incident_id: ["string", ""], start_ns: ["bigint", ""], end_ns: ["bigint", ""], time_ns: ["bigint", ""], finished: ["boolean", ""] },
  Position: { x: ["number", ""], y: ["number", ""], z: ["number", ""], frame: ["string", ""] },
  Recurrence: { pattern_id: ["string", ""], earlier: ["number", ""], returned: ["boolean", ""], fix: ["Resolution", "?"] },
  Refusal: { kind: ["RefusalKind", ""], reason: ["string", ""] },
  ReportedOutcome: { time_ns: ["bigint", ""], kind: ["string", ""], note: ["string", ""], decision_id: ["string", ""], window_ns: ["bigint", ""], position: ["number", "[]"], tenant_id: ["string", ""], robot_id: ["string", ""], boot_id: ["string", ""], episode: ["string", ""], suggested: ["boolean", ""], weak: ["boolean", ""] },
  Resolution: { incident_id: ["string", ""], state: ["ResolutionState", ""], cause: ["string", ""], fix: ["string", ""], ticket: ["string", ""], failure_class: ["FailureClass", ""], duplicate_of: ["string", ""], fixed_ns: ["bigint", ""], fixed_in: ["string", ""], author: ["string", ""], written_ns: ["bigint", ""] },
  Review: { incident_id: ["string", ""], verdict: ["Status", ""], topic: ["string", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], reviewer: ["string", ""], reviewed_ns: ["bigint", ""], note: ["string", ""], outside_software: ["boolean", ""], replaced_status: ["Status", ""], replaced_topic: ["string", ""], replaced_time_ns: ["bigint", ""], linked_ids: ["string", "[]"] },
  RingStatus: { capacity_bytes: ["bigint", ""], used_bytes: ["bigint", ""], whole_s: ["number", ""] },
  SaveRequest: { label: ["string", ""] },
  SaveResponse: { incident: ["Incident", "?"] },
  Series: { topic: ["string", ""], field: ["string", ""], role: ["Role", ""], offsets_s: ["number", "[]"], values: ["number", "[]"], labels: ["string", "[]"], expected: ["number", "[]"], tolerance: ["number", ""], unit: ["string", ""] },
  TopicStatus: { topic: ["string", ""], schema: ["string", ""], role: ["Role", ""], subscribed: ["boolean", ""], messages: ["bigint", ""], rate_hz: ["number", ""], bytes_per_s: ["number", ""], age_s: ["number", "?"], limited: ["bigint", ""], overwritten: ["bigint", ""], problems: ["string", "[]"] },
  Update: { sequence: ["bigint", ""], cursor: ["string", ""], incidents: ["Incident", "[]"], withdrawn: ["string", "[]"], playback: ["Playback", "?"] },
};
