/**
 * The words that `packed.ts` stores as one or two characters, the commonest first. A word's code is
 * its place, so stored data depends on this order: only ever add at the end. Any word that is not
 * here is stored in full, so a chart can change without this list.
 */
export const WORDS: readonly string[] = `
  type role turn running key commitment none id calls spend open agent spawned idle message card
  attempt turn.ended text status verifier commitments calling asked model.replied using_tool
  started wait escalation ended delivered inputTokens outputTokens cachedTokens cacheWriteTokens
  estimatedTokens cost callId name writer active drafting work clock on_time verification
  allowance left workspace saved verifying verdict completed turn.started cause tool.called args
  version ending summary criteria pass evidence agenda.changed tool.returned answered unsettled
  final.accepted subagent.ended judging closed commit brief value context sender quiet
  message.arrived triggered in_progress working settled commitment.joined gathering pinned judged
  user description isError preview statusLine commitment_card commitment_verdict outcome current
  findings by notice helperTask resets turns unread messages results helpers agenda served
  changedPins pinNudges reminders triggeringMessage conversation origin sponsors deadline reviewAt
  nudge firstDelaySeconds longestDelaySeconds changeApproachAfter escalateAfter hasOwnWorkspace
  watcher createdAt cameWithCard cardVersion writers writerTries attempts evidenceVersion writes
  verifications verificationsThisAttempt achieved achievedThisAttempt stalls chosenWaits polls
  shortOf interventions closure batch batchSuffices service serving on digest load light problem
  parent kind thread opening limits conversationCalls ms historyTokens accounts serves owed owns
  unprepared pending toolCalls tokens retries squeezes repairs strikes workedMs markedAt tries
  call mayWait needsInspection hasWorkspace forModel hasSecondVerifier objections launches like
  overrides pauses external waiting standing term action passive reason obligation ageing shown
  fail wait_on signal question recurring listening until classifier check wait.chosen delivery
  access due state source human_input sleeping pending_unscheduled note phase reader at schedule
  act ages review since following showings shownAt hasChangedPremise refusals basis underway
  failed call.changed approval uncertain_write polling polled enabled host timeZone writing
  uncertain kept unsaved cancelled paused sending reading ready classify backing_off checking
  vetted closed_incomplete off classifying acknowledged attending operator issues unattested
  effect write guarded approvalHours target fingerprint detached parts date time startsAt
  attestation proposed in_flight with_reader read attempt.started escalated previewed receipt
  note_obligations ordinal mode enforce mayBeOverheard candidates offers intake awaiting_approval
  tool.ended spent held ordinary offered next overdue awaiting_helpers disabled pin pins tool op
  equals confidence review_commitments spawn helper outside premise partsSent neglected rule start
  startWall first lastWall part readers coverage complete problems found pin.changed
  checking_allowance allowance.spent checkpointing checkpointed configured commitments.off
  send.unknown satisfied due_soon helper.started scanning scanned outside.arrived outside.heard
  body poll attest unknown nobody path other promise prompt closedAt reported suspended depth
  deadlineMs everyMs scan silenceMs
`
  .trim()
  .split(/\s+/);
