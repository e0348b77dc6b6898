// Generated from proto/ by scripts/generate.
export type CaseKind = "CASE_KIND_UNSPECIFIED" | "CASE_KIND_FRESH" | "CASE_KIND_FINDING" | "CASE_KIND_INCIDENT";
export type Evidence = "EVIDENCE_UNSPECIFIED" | "EVIDENCE_UNEXPECTED_VALUE" | "EVIDENCE_LATE" | "EVIDENCE_FROZEN" | "EVIDENCE_RARE_MODE" | "EVIDENCE_PRECEDES_FAILURES";
export type FailureClass = "FAILURE_CLASS_UNSPECIFIED" | "FAILURE_CLASS_PERCEPTION" | "FAILURE_CLASS_LOCALISATION" | "FAILURE_CLASS_PLANNING" | "FAILURE_CLASS_CONTROL" | "FAILURE_CLASS_MANIPULATION" | "FAILURE_CLASS_CONFIGURATION" | "FAILURE_CLASS_HARDWARE" | "FAILURE_CLASS_NETWORK" | "FAILURE_CLASS_ENVIRONMENT" | "FAILURE_CLASS_OPERATOR";
export type Grounding = "GROUNDING_UNSPECIFIED" | "GROUNDING_NO_MODEL" | "GROUNDING_CITED" | "GROUNDING_REJECTED" | "GROUNDING_MODEL_FAILED";
export type JobState = "JOB_STATE_UNSPECIFIED" | "JOB_STATE_QUEUED" | "JOB_STATE_RUNNING" | "JOB_STATE_DONE" | "JOB_STATE_FAILED" | "JOB_STATE_CANCELLED" | "JOB_STATE_INTERRUPTED";
export type Method = "METHOD_UNSPECIFIED" | "METHOD_EXPLICIT" | "METHOD_TEMPORAL" | "METHOD_SPATIAL" | "METHOD_UPSTREAM" | "METHOD_COVERAGE" | "METHOD_EVIDENCE" | "METHOD_REPLAY";
export type Part = "PART_UNSPECIFIED" | "PART_ORIGIN" | "PART_ECHO" | "PART_REACTION" | "PART_DECOY";
export type RefusalKind = "REFUSAL_KIND_UNSPECIFIED" | "REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW" | "REFUSAL_KIND_NEARNESS_ONLY" | "REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION" | "REFUSAL_KIND_AMBIGUOUS_DECISION" | "REFUSAL_KIND_DIFFERENT_CLOCKS" | "REFUSAL_KIND_OTHER_TENANT" | "REFUSAL_KIND_NO_DECISION_TOPICS" | "REFUSAL_KIND_OUTSIDE_SOFTWARE" | "REFUSAL_KIND_LEADS_TIED" | "REFUSAL_KIND_BELOW_THRESHOLD" | "REFUSAL_KIND_THIN_BASELINE" | "REFUSAL_KIND_SUGGESTED" | "REFUSAL_KIND_REPAIR_CHANGES_NOTHING" | "REFUSAL_KIND_REPLAY_NOT_VALIDATED";
export type RepairEffect = "REPAIR_EFFECT_UNSPECIFIED" | "REPAIR_EFFECT_REMOVES_FAILURE" | "REPAIR_EFFECT_STILL_FAILS";
export type ResolutionState = "RESOLUTION_STATE_UNSPECIFIED" | "RESOLUTION_STATE_OPEN" | "RESOLUTION_STATE_INVESTIGATING" | "RESOLUTION_STATE_RESOLVED" | "RESOLUTION_STATE_DUPLICATE" | "RESOLUTION_STATE_WONT_FIX";
export type Role = "ROLE_UNSPECIFIED" | "ROLE_DECISION" | "ROLE_SIGNAL" | "ROLE_OUTCOME";
export type Status = "STATUS_UNSPECIFIED" | "STATUS_TRUSTED" | "STATUS_NEEDS_REVIEW" | "STATUS_UNATTRIBUTED" | "STATUS_CONFIRMED" | "STATUS_EXCLUDED";
export type Strength = "STRENGTH_UNSPECIFIED" | "STRENGTH_WEAK" | "STRENGTH_MODERATE" | "STRENGTH_STRONG";
export type Tier = "TIER_UNSPECIFIED" | "TIER_PLAYBACK" | "TIER_POLICY_ONLY" | "TIER_PHYSICS_REROLL" | "TIER_PHYSICS_VALIDATED";
export type Trend = "TREND_UNSPECIFIED" | "TREND_UNCLEAR" | "TREND_FEWER" | "TREND_MORE";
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
export interface AskRequest {
  question: string;
  no_model: boolean;
}
export interface AskResponse {
  answer: string;
  grounding: Grounding;
  cited: string[];
  matches: Match[];
  notes: string[];
  rejected_answer: string;
  model: string;
  look_ups: string[];
  pending: boolean;
}
export interface BackfillRequest {
  recordings: string[];
  config?: string;
  baseline?: string;
  calibration?: string;
  out?: string;
  report?: string;
  outcomes?: string;
  at: string[];
  kind?: string;
  tz?: string;
  window?: string;
  episode?: string;
}
export interface BackfillResult {
  recordings: number;
  incidents: number;
  unread: string[];
  notes: string[];
  complete: boolean;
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
  repair?: Repair;
}
export interface BridgeStatus {
  url: string;
  connected: boolean;
  subprotocol: string;
  gaps: Gap[];
}
export interface BundleContents {
  incident_ids: string[];
  incidents: number;
  clips: number;
  size_bytes: bigint;
  notes: string[];
}
export interface CancelJobRequest {
  id: string;
}
export interface CancelJobResponse {
  job?: Job;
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
export interface Change {
  target: string;
  set?: number;
  add?: number;
  scale?: number;
  hold?: boolean;
  delay_s?: number;
  policy?: string;
  after_s: number;
  for_s: number;
}
export interface Changes {
  incident_id: string;
  recording: string;
  end_ns: bigint;
  duration_ns: bigint;
  by_reading_order: boolean;
  changes: SetupChange[];
  more: number;
}
export interface Clip {
  path: string;
  start_ns: bigint;
  end_ns: bigint;
  missing: string[];
  pending: boolean;
  removed: boolean;
}
export interface Comparison {
  before?: Tally;
  after?: Tally;
  ratio?: Estimate;
  trend: Trend;
  sentence: string;
}
export interface Count {
  name: string;
  incidents: number;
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
export interface DiskUse {
  cap_bytes: bigint;
  clip_bytes: bigint;
  clips: number;
  pinned_bytes: bigint;
  pinned_clips: number;
  store_bytes: bigint;
  incidents: number;
  other_bytes: bigint;
  free_bytes: bigint;
  cold_after_ns: bigint;
  delete_after_ns: bigint;
  job_bytes: bigint;
}
export interface DistillRequest {
  embodiment: string;
  policy: string;
  rollouts: number;
  seed: number;
}
export interface DownloadBundleRequest {
  ids: string[];
  all: boolean;
}
export interface DownloadBundleResponse {
  data: string;
  contents?: BundleContents;
}
export interface Ensemble {
  id: string;
  request?: DistillRequest;
  policy_hash: string;
  adapter_hash: string;
  verdict?: ValueVerdict;
  distribution: number[];
  horizon_s: number;
  weights: string;
}
export interface Estimate {
  value?: number;
  low?: number;
  high?: number;
}
export interface Excerpt {
  series: Series[];
}
export interface FieldSpread {
  target: string;
  spread: number;
}
export interface FindSimilarRequest {
  id: string;
  text: string;
  limit: number;
  since_ns: bigint;
  until_ns: bigint;
  robot_id: string;
  site: string;
  kind: string;
}
export interface FindSimilarResponse {
  matches: Match[];
  incident_id: string;
  recurrence?: Recurrence;
  pattern?: Pattern;
  changes?: Changes;
  class_hint: FailureClass;
}
export interface Gap {
  start_ns: bigint;
  end_ns: bigint;
  cause: string;
}
export interface Gate {
  id: string;
  request?: GateRequest;
  passed: boolean;
  reasons: string[];
  tier: Tier;
  wins: number;
  losses: number;
  p_value: number;
  task?: TaskReward;
  results: GateResult[];
  suite?: Suite;
  earlier_tries: number;
}
export interface GateRequest {
  embodiment: string;
  baseline: string;
  candidate: string;
  suite_id: string;
  episodes: number;
  size: number;
  known: number;
  alpha: number;
  task_slack?: number;
  seed: number;
  baseline_hash: string;
  candidate_hash: string;
}
export interface GateResult {
  name: string;
  baseline_failed_s?: number;
  candidate_failed_s?: number;
  regression: boolean;
}
export type GetDiskUseRequest = Record<string, never>;
export interface GetDiskUseResponse {
  use?: DiskUse;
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
  group: GroupMember[];
}
export interface GetJobRequest {
  id: string;
}
export interface GetJobResponse {
  job?: Job;
}
export interface GetStatsRequest {
  since_ns: bigint;
  until_ns: bigint;
  robot_id: string;
  site: string;
  kind: string;
  pattern_id: string;
  version_before: string;
  version_after: string;
  top: number;
}
export interface GetStatsResponse {
  request?: GetStatsRequest;
  total?: Tally;
  kinds: Tally[];
  robots: Tally[];
  sites: Tally[];
  policy_versions: Tally[];
  periods: Tally[];
  period_ns: bigint;
  pattern_count: number;
  recurrences: number;
  returned_patterns: number;
  patterns: Pattern[];
  states: Count[];
  failure_classes: Count[];
  hours_to_resolve?: Estimate;
  comparison?: Comparison;
  left_out: Count[];
  notes: string[];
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
  ros2?: Ros2Status;
}
export interface GetValueRequest {
  incident_id: string;
}
export interface GetValueResponse {
  value?: ValueEstimate;
}
export interface GroupMember {
  robot_id: string;
  fired_id: string;
  incident_id: string;
  problem: string;
  time_ns: bigint;
  uncertainty_ns: bigint;
  clock_rate?: number;
  heard_after_ns: bigint;
  shared_frame: string;
  hub_time_ns: bigint;
  kind: string;
}
export interface Health {
  version: string;
  uptime_s: number;
  bridge_connected?: boolean;
  topics: number;
  topic_problems: TopicProblems[];
  problems: string[];
  blind: Detector[];
  waiting: number;
  stopped: boolean;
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
  sender: string;
  upload?: Upload;
  proof?: Proof;
  reach?: Reach;
}
export interface Job {
  id: string;
  tenant_id: string;
  kind: string;
  incident_id: string;
  state: JobState;
  request?: JobRequest;
  result?: JobResult;
  stage: string;
  units_done: number;
  units: number;
  error: string;
  error_type: string;
  created_ns: bigint;
  ended_ns: bigint;
  attempts: number;
  served: boolean;
  cancelling: boolean;
  files: JobFile[];
  confined: boolean;
}
export interface JobFile {
  name: string;
  size_bytes: bigint;
}
export interface JobRequest {
  backfill?: BackfillRequest;
  replay?: ReplayRequest;
  scan?: ScanRequest;
  gate?: GateRequest;
  distill?: DistillRequest;
}
export interface JobResult {
  backfill?: BackfillResult;
  replay?: Replay;
  scan?: Scan;
  gate?: Gate;
  distill?: Ensemble;
}
export interface LinkedIncident {
  id: string;
  outcome?: Outcome;
  possible_cause: string;
}
export interface ListJobsRequest {
  incident_id: string;
  kind: string;
  limit: number;
}
export interface ListJobsResponse {
  jobs: Job[];
}
export interface ListRobotsRequest {
  robot_id: string;
  page_token: string;
}
export interface ListRobotsResponse {
  robots: Robot[];
  next_page_token: string;
}
export interface Match {
  incident?: Incident;
  similarity: number;
  strength: Strength;
  reasons: string[];
  differences: string[];
  resolution?: Resolution;
  pattern_id: string;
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
export interface Pattern {
  id: string;
  title: string;
  kind: string;
  has_evidence: boolean;
  incidents: number;
  trusted: number;
  unresolved: number;
  first_ns: bigint;
  last_ns: bigint;
  first_id: string;
  last_id: string;
  robots: Count[];
  sites: Count[];
  policy_versions: Count[];
  fix?: Resolution;
  returns: number;
  changes?: Changes;
  places: Place[];
}
export interface PinRequest {
  id: string;
  unpin: boolean;
}
export interface PinResponse {
  incident?: Incident;
}
export interface Place {
  site: string;
  position?: Position;
  spread_m: number;
  incidents: number;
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
export interface Proof {
  tier: Tier;
  validation?: Validation;
  repairs: Repair[];
  finding: string;
  proved_ns: bigint;
  unproved_bindings: Binding[];
  unproved_status: Status;
  unproved_refusal?: Refusal;
  unproved_chain: Departure[];
}
export interface Reach {
  tier: Tier;
  why_not_higher: string;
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
export interface Repair {
  topic: string;
  time_ns: bigint;
  end_ns: bigint;
  fields: string[];
  effect: RepairEffect;
  tier: Tier;
  text: string;
  margin: number;
  gist: string;
  narrow: boolean;
}
export interface Replay {
  incident_id: string;
  tier: Tier;
  why_not_higher: string;
  validation?: Validation;
  time_ns: bigint;
  changes: Change[];
  unchanged?: ReplayRun;
  changed?: ReplayRun;
  differences: ReplayDifference[];
  finding: string;
  incident?: Incident;
}
export interface ReplayDifference {
  topic: string;
  field: string;
  first_ns: bigint;
  time_ns: bigint;
  unchanged: number;
  changed: number;
}
export interface ReplayRequest {
  incident_id: string;
  changes: Change[];
  before_s?: number;
  leads: boolean;
}
export interface ReplayRun {
  path: string;
  failed?: boolean;
  failed_ns?: bigint;
  margin?: number;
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
export interface ResolveRequest {
  id: string;
  state: ResolutionState;
  cause?: string;
  fix?: string;
  ticket?: string;
  failure_class?: FailureClass;
  duplicate_of: string;
  fixed_ns: bigint;
  fixed_in?: string;
  author: string;
}
export interface ResolveResponse {
  incident?: Incident;
  class_hint: FailureClass;
}
export interface ResumeJobRequest {
  id: string;
}
export interface ResumeJobResponse {
  job?: Job;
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
export interface Robot {
  robot_id: string;
  tenant_id: string;
  online: boolean;
  last_seen_ns: bigint;
  health?: Health;
  clock_ahead_ns: bigint;
  machines: number;
  problems: string[];
  hours: number;
}
export interface Ros2Status {
  domain_id: number;
  rmw: string;
  node: string;
  topics: Ros2Topic[];
}
export interface Ros2Topic {
  topic: string;
  type: string;
  publishers: number;
  subscriptions: string[];
  not_built: boolean;
}
export interface SaveRequest {
  label: string;
}
export interface SaveResponse {
  incident?: Incident;
}
export interface Scan {
  id: string;
  request?: ScanRequest;
  tier: Tier;
  why_not_higher: string;
  findings: ScanFinding[];
  spreads: FieldSpread[];
  recordings: number;
  healthy_s: number;
  candidates: number;
  rerolls: number;
  failed_anyway: number;
  left_out: string[];
}
export interface ScanFinding {
  tier: Tier;
  why_not_higher: string;
  recording: string;
  fingerprint: string;
  incident_id: string;
  policy: string;
  time_ns: bigint;
  offset_s: number;
  change?: Change;
  score: number;
  failed_after_s?: number;
}
export interface ScanRequest {
  embodiment: string;
  policy: string;
  budget: number;
  size: number;
  for_s: number;
  horizon_s: number;
  history_s: number;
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
export interface SetupChange {
  kind: string;
  name: string;
  before: string;
  after: string;
}
export interface StartJobRequest {
  request?: JobRequest;
}
export interface StartJobResponse {
  job?: Job;
}
export interface Suite {
  version: number;
  embodiment: string;
  period_s: number;
  observations: string[];
  commands: string[];
  actions: string[];
  parameters: string[];
  spreads: FieldSpread[];
  cases: SuiteCase[];
  left_out: string[];
}
export interface SuiteCase {
  name: string;
  kind: CaseKind;
  episode: string;
  held_out: boolean;
  tier: Tier;
  changes: Change[];
  recording: string;
  time_ns: bigint;
  incident_id: string;
}
export interface Tally {
  name: string;
  failures: number;
  hours: number;
  rated: number;
  per_hour?: Estimate;
  start_ns: bigint;
}
export interface TaskReward {
  baseline: number;
  candidate: number;
  least_difference: number;
  episodes: number;
}
export interface TopicProblems {
  topic: string;
  problems: string[];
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
export interface Upload {
  location: string;
  size_bytes: bigint;
  sha256: string;
  problem: string;
}
export interface Validation {
  matched: boolean;
  error: number;
  tolerance: number;
  text: string;
  adapter_hash: string;
}
export interface ValueEstimate {
  incident_id: string;
  ensemble?: Ensemble;
  why_not_shown: string;
  offsets_s: number[];
  q_proxy_return: number[];
  disagreement: number[];
}
export interface ValueVerdict {
  passed: boolean;
  text: string;
  decisions: number;
  picked_best: number;
  chance: number;
  p_value: number;
  explained: number;
}
export interface Messages {
  AddNoteRequest: AddNoteRequest;
  AddNoteResponse: AddNoteResponse;
  AddReviewRequest: AddReviewRequest;
  AddReviewResponse: AddReviewResponse;
  AlertTarget: AlertTarget;
  AskRequest: AskRequest;
  AskResponse: AskResponse;
  BackfillRequest: BackfillRequest;
  BackfillResult: BackfillResult;
  BaselineSummary: BaselineSummary;
  Binding: Binding;
  BridgeStatus: BridgeStatus;
  BundleContents: BundleContents;
  CancelJobRequest: CancelJobRequest;
  CancelJobResponse: CancelJobResponse;
  CatchUpRequest: CatchUpRequest;
  CatchUpResponse: CatchUpResponse;
  Change: Change;
  Changes: Changes;
  Clip: Clip;
  Comparison: Comparison;
  Count: Count;
  Counters: Counters;
  Departure: Departure;
  Detector: Detector;
  DiskUse: DiskUse;
  DistillRequest: DistillRequest;
  DownloadBundleRequest: DownloadBundleRequest;
  DownloadBundleResponse: DownloadBundleResponse;
  Ensemble: Ensemble;
  Estimate: Estimate;
  Excerpt: Excerpt;
  FieldSpread: FieldSpread;
  FindSimilarRequest: FindSimilarRequest;
  FindSimilarResponse: FindSimilarResponse;
  Gap: Gap;
  Gate: Gate;
  GateRequest: GateRequest;
  GateResult: GateResult;
  GetDiskUseRequest: GetDiskUseRequest;
  GetDiskUseResponse: GetDiskUseResponse;
  GetIncidentRequest: GetIncidentRequest;
  GetIncidentResponse: GetIncidentResponse;
  GetJobRequest: GetJobRequest;
  GetJobResponse: GetJobResponse;
  GetStatsRequest: GetStatsRequest;
  GetStatsResponse: GetStatsResponse;
  GetStatusRequest: GetStatusRequest;
  GetStatusResponse: GetStatusResponse;
  GetValueRequest: GetValueRequest;
  GetValueResponse: GetValueResponse;
  GroupMember: GroupMember;
  Health: Health;
  Identity: Identity;
  Incident: Incident;
  Job: Job;
  JobFile: JobFile;
  JobRequest: JobRequest;
  JobResult: JobResult;
  LinkedIncident: LinkedIncident;
  ListJobsRequest: ListJobsRequest;
  ListJobsResponse: ListJobsResponse;
  ListRobotsRequest: ListRobotsRequest;
  ListRobotsResponse: ListRobotsResponse;
  Match: Match;
  Note: Note;
  Origin: Origin;
  Outcome: Outcome;
  Pattern: Pattern;
  PinRequest: PinRequest;
  PinResponse: PinResponse;
  Place: Place;
  PlayRequest: PlayRequest;
  PlayResponse: PlayResponse;
  Playback: Playback;
  Position: Position;
  Proof: Proof;
  Reach: Reach;
  Recurrence: Recurrence;
  Refusal: Refusal;
  Repair: Repair;
  Replay: Replay;
  ReplayDifference: ReplayDifference;
  ReplayRequest: ReplayRequest;
  ReplayRun: ReplayRun;
  ReportedOutcome: ReportedOutcome;
  Resolution: Resolution;
  ResolveRequest: ResolveRequest;
  ResolveResponse: ResolveResponse;
  ResumeJobRequest: ResumeJobRequest;
  ResumeJobResponse: ResumeJobResponse;
  Review: Review;
  RingStatus: RingStatus;
  Robot: Robot;
  Ros2Status: Ros2Status;
  Ros2Topic: Ros2Topic;
  SaveRequest: SaveRequest;
  SaveResponse: SaveResponse;
  Scan: Scan;
  ScanFinding: ScanFinding;
  ScanRequest: ScanRequest;
  Series: Series;
  SetupChange: SetupChange;
  StartJobRequest: StartJobRequest;
  StartJobResponse: StartJobResponse;
  Suite: Suite;
  SuiteCase: SuiteCase;
  Tally: Tally;
  TaskReward: TaskReward;
  TopicProblems: TopicProblems;
  TopicStatus: TopicStatus;
  Update: Update;
  Upload: Upload;
  Validation: Validation;
  ValueEstimate: ValueEstimate;
  ValueVerdict: ValueVerdict;
}
export const ENUMS: Record<string, Record<number, string>> = {
  CaseKind: {"0":"CASE_KIND_UNSPECIFIED","1":"CASE_KIND_FRESH","2":"CASE_KIND_FINDING","3":"CASE_KIND_INCIDENT"},
  Evidence: {"0":"EVIDENCE_UNSPECIFIED","1":"EVIDENCE_UNEXPECTED_VALUE","2":"EVIDENCE_LATE","3":"EVIDENCE_FROZEN","4":"EVIDENCE_RARE_MODE","5":"EVIDENCE_PRECEDES_FAILURES"},
  FailureClass: {"0":"FAILURE_CLASS_UNSPECIFIED","1":"FAILURE_CLASS_PERCEPTION","2":"FAILURE_CLASS_LOCALISATION","3":"FAILURE_CLASS_PLANNING","4":"FAILURE_CLASS_CONTROL","5":"FAILURE_CLASS_MANIPULATION","6":"FAILURE_CLASS_CONFIGURATION","7":"FAILURE_CLASS_HARDWARE","8":"FAILURE_CLASS_NETWORK","9":"FAILURE_CLASS_ENVIRONMENT","10":"FAILURE_CLASS_OPERATOR"},
  Grounding: {"0":"GROUNDING_UNSPECIFIED","1":"GROUNDING_NO_MODEL","2":"GROUNDING_CITED","3":"GROUNDING_REJECTED","4":"GROUNDING_MODEL_FAILED"},
  JobState: {"0":"JOB_STATE_UNSPECIFIED","1":"JOB_STATE_QUEUED","2":"JOB_STATE_RUNNING","3":"JOB_STATE_DONE","4":"JOB_STATE_FAILED","5":"JOB_STATE_CANCELLED","6":"JOB_STATE_INTERRUPTED"},
  Method: {"0":"METHOD_UNSPECIFIED","1":"METHOD_EXPLICIT","2":"METHOD_TEMPORAL","3":"METHOD_SPATIAL","4":"METHOD_UPSTREAM","5":"METHOD_COVERAGE","6":"METHOD_EVIDENCE","7":"METHOD_REPLAY"},
  Part: {"0":"PART_UNSPECIFIED","1":"PART_ORIGIN","2":"PART_ECHO","3":"PART_REACTION","4":"PART_DECOY"},
  RefusalKind: {"0":"REFUSAL_KIND_UNSPECIFIED","1":"REFUSAL_KIND_NO_CANDIDATE_IN_WINDOW","2":"REFUSAL_KIND_NEARNESS_ONLY","3":"REFUSAL_KIND_FUTURE_OR_UNKNOWN_DECISION","4":"REFUSAL_KIND_AMBIGUOUS_DECISION","5":"REFUSAL_KIND_DIFFERENT_CLOCKS","6":"REFUSAL_KIND_OTHER_TENANT","7":"REFUSAL_KIND_NO_DECISION_TOPICS","8":"REFUSAL_KIND_OUTSIDE_SOFTWARE","9":"REFUSAL_KIND_LEADS_TIED","10":"REFUSAL_KIND_BELOW_THRESHOLD","11":"REFUSAL_KIND_THIN_BASELINE","12":"REFUSAL_KIND_SUGGESTED","13":"REFUSAL_KIND_REPAIR_CHANGES_NOTHING","14":"REFUSAL_KIND_REPLAY_NOT_VALIDATED"},
  RepairEffect: {"0":"REPAIR_EFFECT_UNSPECIFIED","1":"REPAIR_EFFECT_REMOVES_FAILURE","2":"REPAIR_EFFECT_STILL_FAILS"},
  ResolutionState: {"0":"RESOLUTION_STATE_UNSPECIFIED","1":"RESOLUTION_STATE_OPEN","2":"RESOLUTION_STATE_INVESTIGATING","3":"RESOLUTION_STATE_RESOLVED","4":"RESOLUTION_STATE_DUPLICATE","5":"RESOLUTION_STATE_WONT_FIX"},
  Role: {"0":"ROLE_UNSPECIFIED","1":"ROLE_DECISION","2":"ROLE_SIGNAL","3":"ROLE_OUTCOME"},
  Status: {"0":"STATUS_UNSPECIFIED","1":"STATUS_TRUSTED","2":"STATUS_NEEDS_REVIEW","3":"STATUS_UNATTRIBUTED","4":"STATUS_CONFIRMED","5":"STATUS_EXCLUDED"},
  Strength: {"0":"STRENGTH_UNSPECIFIED","1":"STRENGTH_WEAK","2":"STRENGTH_MODERATE","3":"STRENGTH_STRONG"},
  Tier: {"0":"TIER_UNSPECIFIED","1":"TIER_PLAYBACK","2":"TIER_POLICY_ONLY","3":"TIER_PHYSICS_REROLL","4":"TIER_PHYSICS_VALIDATED"},
  Trend: {"0":"TREND_UNSPECIFIED","1":"TREND_UNCLEAR","2":"TREND_FEWER","3":"TREND_MORE"},
};
export const FIELDS: Record<string, Record<string, [type: string, suffix: "" | "?" | "[]"]>> = {
  AddNoteRequest: { note: ["Note", "?"] },
  AddNoteResponse: { incident: ["Incident", "?"] },
  AddReviewRequest: { review: ["Review", "?"] },
  AddReviewResponse: { incident: ["Incident", "?"] },
  AlertTarget: { name: ["string", ""], to: ["string", ""], waiting: ["number", ""], sent: ["number", ""], failed: ["number", ""], last_sent_ns: ["bigint", ""], next_try_ns: ["bigint", ""], problem: ["string", ""] },
  AskRequest: { question: ["string", ""], no_model: ["boolean", ""] },
  AskResponse: { answer: ["string", ""], grounding: ["Grounding", ""], cited: ["string", "[]"], matches: ["Match", "[]"], notes: ["string", "[]"], rejected_answer: ["string", ""], model: ["string", ""], look_ups: ["string", "[]"], pending: ["boolean", ""] },
  BackfillRequest: { recordings: ["string", "[]"], config: ["string", "?"], baseline: ["string", "?"], calibration: ["string", "?"], out: ["string", "?"], report: ["string", "?"], outcomes: ["string", "?"], at: ["string", "[]"], kind: ["string", "?"], tz: ["string", "?"], window: ["string", "?"], episode: ["string", "?"] },
  BackfillResult: { recordings: ["number", ""], incidents: ["number", ""], unread: ["string", "[]"], notes: ["string", "[]"], complete: ["boolean", ""] },
  BaselineSummary: { id: ["string", ""], recordings: ["number", ""], seconds: ["number", ""], thin: ["boolean", ""] },
  Binding: { topic: ["string", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], method: ["Method", ""], score: ["number", ""], confidence: ["number", ""], credit: ["number", ""], reasons: ["string", "[]"], fields: ["string", "[]"], messages: ["number", ""], incident_id: ["string", ""], part: ["Part", ""], evidence: ["Evidence", "[]"], calibration_reviews: ["number", ""], repair: ["Repair", "?"] },
  BridgeStatus: { url: ["string", ""], connected: ["boolean", ""], subprotocol: ["string", ""], gaps: ["Gap", "[]"] },
  BundleContents: { incident_ids: ["string", "[]"], incidents: ["number", ""], clips: ["number", ""], size_bytes: ["bigint", ""], notes: ["string", "[]"] },
  CancelJobRequest: { id: ["string", ""] },
  CancelJobResponse: { job: ["Job", "?"] },
  CatchUpRequest: { cursor: ["string", ""] },
  CatchUpResponse: { incidents: ["Incident", "[]"], withdrawn: ["string", "[]"], cursor: ["string", ""], more: ["boolean", ""], reset: ["boolean", ""] },
  Change: { target: ["string", ""], set: ["number", "?"], add: ["number", "?"], scale: ["number", "?"], hold: ["boolean", "?"], delay_s: ["number", "?"], policy: ["string", "?"], after_s: ["number", ""], for_s: ["number", ""] },
  Changes: { incident_id: ["string", ""], recording: ["string", ""], end_ns: ["bigint", ""], duration_ns: ["bigint", ""], by_reading_order: ["boolean", ""], changes: ["SetupChange", "[]"], more: ["number", ""] },
  Clip: { path: ["string", ""], start_ns: ["bigint", ""], end_ns: ["bigint", ""], missing: ["string", "[]"], pending: ["boolean", ""], removed: ["boolean", ""] },
  Comparison: { before: ["Tally", "?"], after: ["Tally", "?"], ratio: ["Estimate", "?"], trend: ["Trend", ""], sentence: ["string", ""] },
  Count: { name: ["string", ""], incidents: ["number", ""] },
  Counters: { messages: ["bigint", ""], bytes: ["bigint", ""], dropped: ["bigint", ""], malformed: ["bigint", ""], late: ["bigint", ""], incidents: ["bigint", ""], repeats: ["bigint", ""], clips_written: ["bigint", ""], clips_failed: ["bigint", ""], bridge_losses: ["bigint", ""], clock_jumps: ["bigint", ""], duplicate_batches: ["bigint", ""], sender_dropped: ["bigint", ""], store_failures: ["bigint", ""], stalled_clients: ["bigint", ""], incidents_dropped: ["bigint", ""] },
  Departure: { topic: ["string", ""], field: ["string", ""], role: ["Role", ""], part: ["Part", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], evidence: ["Evidence", ""], reason: ["string", ""], gist: ["string", ""] },
  Detector: { name: ["string", ""], outcome_kind: ["string", ""], topic: ["string", ""], active: ["boolean", ""], obstacle: ["string", ""], remedy: ["string", ""] },
  DiskUse: { cap_bytes: ["bigint", ""], clip_bytes: ["bigint", ""], clips: ["number", ""], pinned_bytes: ["bigint", ""], pinned_clips: ["number", ""], store_bytes: ["bigint", ""], incidents: ["number", ""], other_bytes: ["bigint", ""], free_bytes: ["bigint", ""], cold_after_ns: ["bigint", ""], delete_after_ns: ["bigint", ""], job_bytes: ["bigint", ""] },
  DistillRequest: { embodiment: ["string", ""], policy: ["string", ""], rollouts: ["number", ""], seed: ["number", ""] },
  DownloadBundleRequest: { ids: ["string", "[]"], all: ["boolean", ""] },
  DownloadBundleResponse: { data: ["string", ""], contents: ["BundleContents", "?"] },
  Ensemble: { id: ["string", ""], request: ["DistillRequest", "?"], policy_hash: ["string", ""], adapter_hash: ["string", ""], verdict: ["ValueVerdict", "?"], distribution: ["number", "[]"], horizon_s: ["number", ""], weights: ["string", ""] },
  Estimate: { value: ["number", "?"], low: ["number", "?"], high: ["number", "?"] },
  Excerpt: { series: ["Series", "[]"] },
  FieldSpread: { target: ["string", ""], spread: ["number", ""] },
  FindSimilarRequest: { id: ["string", ""], text: ["string", ""], limit: ["number", ""], since_ns: ["bigint", ""], until_ns: ["bigint", ""], robot_id: ["string", ""], site: ["string", ""], kind: ["string", ""] },
  FindSimilarResponse: { matches: ["Match", "[]"], incident_id: ["string", ""], recurrence: ["Recurrence", "?"], pattern: ["Pattern", "?"], changes: ["Changes", "?"], class_hint: ["FailureClass", ""] },
  Gap: { start_ns: ["bigint", ""], end_ns: ["bigint", ""], cause: ["string", ""] },
  Gate: { id: ["string", ""], request: ["GateRequest", "?"], passed: ["boolean", ""], reasons: ["string", "[]"], tier: ["Tier", ""], wins: ["number", ""], losses: ["number", ""], p_value: ["number", ""], task: ["TaskReward", "?"], results: ["GateResult", "[]"], suite: ["Suite", "?"], earlier_tries: ["number", ""] },
  GateRequest: { embodiment: ["string", ""], baseline: ["string", ""], candidate: ["string", ""], suite_id: ["string", ""], episodes: ["number", ""], size: ["number", ""], known: ["number", ""], alpha: ["number", ""], task_slack: ["number", "?"], seed: ["number", ""], baseline_hash: ["string", ""], candidate_hash: ["string", ""] },
  GateResult: { name: ["string", ""], baseline_failed_s: ["number", "?"], candidate_failed_s: ["number", "?"], regression: ["boolean", ""] },
  GetDiskUseRequest: {  },
  GetDiskUseResponse: { use: ["DiskUse", "?"] },
  GetIncidentRequest: { id: ["string", ""], with_excerpt: ["boolean", ""] },
  GetIncidentResponse: { incident: ["Incident", "?"], excerpt: ["Excerpt", "?"], recurrence: ["Recurrence", "?"], account: ["string", ""], group: ["GroupMember", "[]"] },
  GetJobRequest: { id: ["string", ""] },
  GetJobResponse: { job: ["Job", "?"] },
  GetStatsRequest: { since_ns: ["bigint", ""], until_ns: ["bigint", ""], robot_id: ["string", ""], site: ["string", ""], kind: ["string", ""], pattern_id: ["string", ""], version_before: ["string", ""], version_after: ["string", ""], top: ["number", ""] },
  GetStatsResponse: { request: ["GetStatsRequest", "?"], total: ["Tally", "?"], kinds: ["Tally", "[]"], robots: ["Tally", "[]"], sites: ["Tally", "[]"], policy_versions: ["Tally", "[]"], periods: ["Tally", "[]"], period_ns: ["bigint", ""], pattern_count: ["number", ""], recurrences: ["number", ""], returned_patterns: ["number", ""], patterns: ["Pattern", "[]"], states: ["Count", "[]"], failure_classes: ["Count", "[]"], hours_to_resolve: ["Estimate", "?"], comparison: ["Comparison", "?"], left_out: ["Count", "[]"], notes: ["string", "[]"] },
  GetStatusRequest: {  },
  GetStatusResponse: { version: ["string", ""], robot_id: ["string", ""], uptime_s: ["number", ""], bridge: ["BridgeStatus", "?"], ring: ["RingStatus", "?"], topics: ["TopicStatus", "[]"], counters: ["Counters", "?"], problems: ["string", "[]"], clips_pending: ["number", ""], alert_targets: ["AlertTarget", "[]"], detectors: ["Detector", "[]"], ros2: ["Ros2Status", "?"] },
  GetValueRequest: { incident_id: ["string", ""] },
  GetValueResponse: { value: ["ValueEstimate", "?"] },
  GroupMember: { robot_id: ["string", ""], fired_id: ["string", ""], incident_id: ["string", ""], problem: ["string", ""], time_ns: ["bigint", ""], uncertainty_ns: ["bigint", ""], clock_rate: ["number", "?"], heard_after_ns: ["bigint", ""], shared_frame: ["string", ""], hub_time_ns: ["bigint", ""], kind: ["string", ""] },
  Health: { version: ["string", ""], uptime_s: ["number", ""], bridge_connected: ["boolean", "?"], topics: ["number", ""], topic_problems: ["TopicProblems", "[]"], problems: ["string", "[]"], blind: ["Detector", "[]"], waiting: ["number", ""], stopped: ["boolean", ""] },
  Identity: { tenant_id: ["string", ""], robot_id: ["string", ""], embodiment: ["string", ""], policy_version: ["string", ""], task_id: ["string", ""], model_hash: ["string", ""], boot_id: ["string", ""], episode_id: ["string", ""], site: ["string", ""] },
  Incident: { id: ["string", ""], recording: ["string", ""], outcome: ["Outcome", "?"], bindings: ["Binding", "[]"], status: ["Status", ""], refusal: ["Refusal", "?"], clip: ["Clip", "?"], engine_status: ["Status", ""], identity: ["Identity", "?"], origin: ["Origin", "?"], repeats: ["number", ""], window_ns: ["bigint", ""], caveats: ["string", "[]"], reviews: ["Review", "[]"], reported: ["ReportedOutcome", "?"], notes: ["Note", "[]"], chain: ["Departure", "[]"], baseline: ["BaselineSummary", "?"], calibration_id: ["string", ""], linked_to: ["string", ""], linked: ["LinkedIncident", "[]"], position: ["Position", "?"], resolution: ["Resolution", "?"], earlier_resolutions: ["Resolution", "[]"], summary: ["string", ""], utc_offset_s: ["number", "?"], pinned: ["boolean", ""], sender: ["string", ""], upload: ["Upload", "?"], proof: ["Proof", "?"], reach: ["Reach", "?"] },
  Job: { id: ["string", ""], tenant_id: ["string", ""], kind: ["string", ""], incident_id: ["string", ""], state: ["JobState", ""], request: ["JobRequest", "?"], result: ["JobResult", "?"], stage: ["string", ""], units_done: ["number", ""], units: ["number", ""], error: ["string", ""], error_type: ["string", ""], created_ns: ["bigint", ""], ended_ns: ["bigint", ""], attempts: ["number", ""], served: ["boolean", ""], cancelling: ["boolean", ""], files: ["JobFile", "[]"], confined: ["boolean", ""] },
  JobFile: { name: ["string", ""], size_bytes: ["bigint", ""] },
  JobRequest: { backfill: ["BackfillRequest", "?"], replay: ["ReplayRequest", "?"], scan: ["ScanRequest", "?"], gate: ["GateRequest", "?"], distill: ["DistillRequest", "?"] },
  JobResult: { backfill: ["BackfillResult", "?"], replay: ["Replay", "?"], scan: ["Scan", "?"], gate: ["Gate", "?"], distill: ["Ensemble", "?"] },
  LinkedIncident: { id: ["string", ""], outcome: ["Outcome", "?"], possible_cause: ["string", ""] },
  ListJobsRequest: { incident_id: ["string", ""], kind: ["string", ""], limit: ["number", ""] },
  ListJobsResponse: { jobs: ["Job", "[]"] },
  ListRobotsRequest: { robot_id: ["string", ""], page_token: ["string", ""] },
  ListRobotsResponse: { robots: ["Robot", "[]"], next_page_token: ["string", ""] },
  Match: { incident: ["Incident", "?"], similarity: ["number", ""], strength: ["Strength", ""], reasons: ["string", "[]"], differences: ["string", "[]"], resolution: ["Resolution", "?"], pattern_id: ["string", ""] },
  Note: { incident_id: ["string", ""], time_ns: ["bigint", "?"], text: ["string", ""], author: ["string", ""], noted_ns: ["bigint", ""] },
  Origin: { fingerprint: ["string", ""], episode: ["string", ""], clock_jumps: ["number", ""], start_ns: ["bigint", ""], config_id: ["string", ""], cut_from: ["string", ""] },
  Outcome: { kind: ["string", ""], topic: ["string", ""], time_ns: ["bigint", ""], rule: ["string", ""], condition: ["string", ""], detail: ["string", ""], held_from_start: ["boolean", ""], decision_id: ["string", ""], key: ["string", ""], suggested: ["boolean", ""] },
  Pattern: { id: ["string", ""], title: ["string", ""], kind: ["string", ""], has_evidence: ["boolean", ""], incidents: ["number", ""], trusted: ["number", ""], unresolved: ["number", ""], first_ns: ["bigint", ""], last_ns: ["bigint", ""], first_id: ["string", ""], last_id: ["string", ""], robots: ["Count", "[]"], sites: ["Count", "[]"], policy_versions: ["Count", "[]"], fix: ["Resolution", "?"], returns: ["number", ""], changes: ["Changes", "?"], places: ["Place", "[]"] },
  PinRequest: { id: ["string", ""], unpin: ["boolean", ""] },
  PinResponse: { incident: ["Incident", "?"] },
  Place: { site: ["string", ""], position: ["Position", "?"], spread_m: ["number", ""], incidents: ["number", ""] },
  PlayRequest: { incident_id: ["string", ""], from_ns: ["bigint", "?"], speed: ["number", ""] },
  PlayResponse: { playback: ["Playback", "?"] },
  Playback: { incident_id: ["string", ""], start_ns: ["bigint", ""], end_ns: ["bigint", ""], time_ns: ["bigint", ""], finished: ["boolean", ""] },
  Position: { x: ["number", ""], y: ["number", ""], z: ["number", ""], frame: ["string", ""] },
  Proof: { tier: ["Tier", ""], validation: ["Validation", "?"], repairs: ["Repair", "[]"], finding: ["string", ""], proved_ns: ["bigint", ""], unproved_bindings: ["Binding", "[]"], unproved_status: ["Status", ""], unproved_refusal: ["Refusal", "?"], unproved_chain: ["Departure", "[]"] },
  Reach: { tier: ["Tier", ""], why_not_higher: ["string", ""] },
  Recurrence: { pattern_id: ["string", ""], earlier: ["number", ""], returned: ["boolean", ""], fix: ["Resolution", "?"] },
  Refusal: { kind: ["RefusalKind", ""], reason: ["string", ""] },
  Repair: { topic: ["string", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], fields: ["string", "[]"], effect: ["RepairEffect", ""], tier: ["Tier", ""], text: ["string", ""], margin: ["number", ""], gist: ["string", ""], narrow: ["boolean", ""] },
  Replay: { incident_id: ["string", ""], tier: ["Tier", ""], why_not_higher: ["string", ""], validation: ["Validation", "?"], time_ns: ["bigint", ""], changes: ["Change", "[]"], unchanged: ["ReplayRun", "?"], changed: ["ReplayRun", "?"], differences: ["ReplayDifference", "[]"], finding: ["string", ""], incident: ["Incident", "?"] },
  ReplayDifference: { topic: ["string", ""], field: ["string", ""], first_ns: ["bigint", ""], time_ns: ["bigint", ""], unchanged: ["number", ""], changed: ["number", ""] },
  ReplayRequest: { incident_id: ["string", ""], changes: ["Change", "[]"], before_s: ["number", "?"], leads: ["boolean", ""] },
  ReplayRun: { path: ["string", ""], failed: ["boolean", "?"], failed_ns: ["bigint", "?"], margin: ["number", "?"] },
  ReportedOutcome: { time_ns: ["bigint", ""], kind: ["string", ""], note: ["string", ""], decision_id: ["string", ""], window_ns: ["bigint", ""], position: ["number", "[]"], tenant_id: ["string", ""], robot_id: ["string", ""], boot_id: ["string", ""], episode: ["string", ""], suggested: ["boolean", ""], weak: ["boolean", ""] },
  Resolution: { incident_id: ["string", ""], state: ["ResolutionState", ""], cause: ["string", ""], fix: ["string", ""], ticket: ["string", ""], failure_class: ["FailureClass", ""], duplicate_of: ["string", ""], fixed_ns: ["bigint", ""], fixed_in: ["string", ""], author: ["string", ""], written_ns: ["bigint", ""] },
  ResolveRequest: { id: ["string", ""], state: ["ResolutionState", ""], cause: ["string", "?"], fix: ["string", "?"], ticket: ["string", "?"], failure_class: ["FailureClass", "?"], duplicate_of: ["string", ""], fixed_ns: ["bigint", ""], fixed_in: ["string", "?"], author: ["string", ""] },
  ResolveResponse: { incident: ["Incident", "?"], class_hint: ["FailureClass", ""] },
  ResumeJobRequest: { id: ["string", ""] },
  ResumeJobResponse: { job: ["Job", "?"] },
  Review: { incident_id: ["string", ""], verdict: ["Status", ""], topic: ["string", ""], time_ns: ["bigint", ""], end_ns: ["bigint", ""], reviewer: ["string", ""], reviewed_ns: ["bigint", ""], note: ["string", ""], outside_software: ["boolean", ""], replaced_status: ["Status", ""], replaced_topic: ["string", ""], replaced_time_ns: ["bigint", ""], linked_ids: ["string", "[]"] },
  RingStatus: { capacity_bytes: ["bigint", ""], used_bytes: ["bigint", ""], whole_s: ["number", ""] },
  Robot: { robot_id: ["string", ""], tenant_id: ["string", ""], online: ["boolean", ""], last_seen_ns: ["bigint", ""], health: ["Health", "?"], clock_ahead_ns: ["bigint", ""], machines: ["number", ""], problems: ["string", "[]"], hours: ["number", ""] },
  Ros2Status: { domain_id: ["number", ""], rmw: ["string", ""], node: ["string", ""], topics: ["Ros2Topic", "[]"] },
  Ros2Topic: { topic: ["string", ""], type: ["string", ""], publishers: ["number", ""], subscriptions: ["string", "[]"], not_built: ["boolean", ""] },
  SaveRequest: { label: ["string", ""] },
  SaveResponse: { incident: ["Incident", "?"] },
  Scan: { id: ["string", ""], request: ["ScanRequest", "?"], tier: ["Tier", ""], why_not_higher: ["string", ""], findings: ["ScanFinding", "[]"], spreads: ["FieldSpread", "[]"], recordings: ["number", ""], healthy_s: ["number", ""], candidates: ["number", ""], rerolls: ["number", ""], failed_anyway: ["number", ""], left_out: ["string", "[]"] },
  ScanFinding: { tier: ["Tier", ""], why_not_higher: ["string", ""], recording: ["string", ""], fingerprint: ["string", ""], incident_id: ["string", ""], policy: ["string", ""], time_ns: ["bigint", ""], offset_s: ["number", ""], change: ["Change", "?"], score: ["number", ""], failed_after_s: ["number", "?"] },
  ScanRequest: { embodiment: ["string", ""], policy: ["string", ""], budget: ["number", ""], size: ["number", ""], for_s: ["number", ""], horizon_s: ["number", ""], history_s: ["number", ""] },
  Series: { topic: ["string", ""], field: ["string", ""], role: ["Role", ""], offsets_s: ["number", "[]"], values: ["number", "[]"], labels: ["string", "[]"], expected: ["number", "[]"], tolerance: ["number", ""], unit: ["string", ""] },
  SetupChange: { kind: ["string", ""], name: ["string", ""], before: ["string", ""], after: ["string", ""] },
  StartJobRequest: { request: ["JobRequest", "?"] },
  StartJobResponse: { job: ["Job", "?"] },
  Suite: { version: ["number", ""], embodiment: ["string", ""], period_s: ["number", ""], observations: ["string", "[]"], commands: ["string", "[]"], actions: ["string", "[]"], parameters: ["string", "[]"], spreads: ["FieldSpread", "[]"], cases: ["SuiteCase", "[]"], left_out: ["string", "[]"] },
  SuiteCase: { name: ["string", ""], kind: ["CaseKind", ""], episode: ["string", ""], held_out: ["boolean", ""], tier: ["Tier", ""], changes: ["Change", "[]"], recording: ["string", ""], time_ns: ["bigint", ""], incident_id: ["string", ""] },
  Tally: { name: ["string", ""], failures: ["number", ""], hours: ["number", ""], rated: ["number", ""], per_hour: ["Estimate", "?"], start_ns: ["bigint", ""] },
  TaskReward: { baseline: ["number", ""], candidate: ["number", ""], least_difference: ["number", ""], episodes: ["number", ""] },
  TopicProblems: { topic: ["string", ""], problems: ["string", "[]"] },
  TopicStatus: { topic: ["string", ""], schema: ["string", ""], role: ["Role", ""], subscribed: ["boolean", ""], messages: ["bigint", ""], rate_hz: ["number", ""], bytes_per_s: ["number", ""], age_s: ["number", "?"], limited: ["bigint", ""], overwritten: ["bigint", ""], problems: ["string", "[]"] },
  Update: { sequence: ["bigint", ""], cursor: ["string", ""], incidents: ["Incident", "[]"], withdrawn: ["string", "[]"], playback: ["Playback", "?"] },
  Upload: { location: ["string", ""], size_bytes: ["bigint", ""], sha256: ["string", ""], problem: ["string", ""] },
  Validation: { matched: ["boolean", ""], error: ["number", ""], tolerance: ["number", ""], text: ["string", ""], adapter_hash: ["string", ""] },
  ValueEstimate: { incident_id: ["string", ""], ensemble: ["Ensemble", "?"], why_not_shown: ["string", ""], offsets_s: ["number", "[]"], q_proxy_return: ["number", "[]"], disagreement: ["number", "[]"] },
  ValueVerdict: { passed: ["boolean", ""], text: ["string", ""], decisions: ["number", ""], picked_best: ["number", ""], chance: ["number", ""], p_value: ["number", ""], explained: ["number", ""] },
};
