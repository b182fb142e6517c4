/** Every chart, by the kind of actor that runs it. They also load and step under `createActor`. */

import { agentMachine } from '../actors/core/agent/chart.ts';
import { callMachine } from '../actors/core/call/chart.ts';
import { commitmentMachine } from '../actors/core/commitment/chart.ts';
import { conversationMachine } from '../actors/core/conversation/chart.ts';
import { deliveryMachine } from '../actors/core/delivery/chart.ts';
import { turnMachine } from '../actors/core/turn/chart.ts';
import { verificationMachine } from '../actors/core/verification/chart.ts';
import { workspaceMachine } from '../actors/core/workspace/chart.ts';
import { intakeMachine } from '../actors/features/capture/chart.ts';
import { noteMachine } from '../actors/features/ledger/note/chart.ts';
import { obligationMachine } from '../actors/features/ledger/obligation/chart.ts';
import { compactionMachine } from '../actors/features/memory/chart.ts';
import { sourceMachine } from '../actors/features/sources/chart.ts';

const machines: {
  agent: typeof agentMachine;
  conversation: typeof conversationMachine;
  intake: typeof intakeMachine;
  turn: typeof turnMachine;
  call: typeof callMachine;
  commitment: typeof commitmentMachine;
  verification: typeof verificationMachine;
  delivery: typeof deliveryMachine;
  workspace: typeof workspaceMachine;
  obligation: typeof obligationMachine;
  note: typeof noteMachine;
  source: typeof sourceMachine;
  compaction: typeof compactionMachine;
} = {
  agent: agentMachine,
  conversation: conversationMachine,
  intake: intakeMachine,
  turn: turnMachine,
  call: callMachine,
  commitment: commitmentMachine,
  verification: verificationMachine,
  delivery: deliveryMachine,
  workspace: workspaceMachine,
  obligation: obligationMachine,
  note: noteMachine,
  source: sourceMachine,
  compaction: compactionMachine,
};

export { machines };
