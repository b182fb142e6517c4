/** An agent whose turns the host's own loop does not take. */

import type { VNode } from 'preact';
import { words } from '../../ui/format.ts';
import { Facts, Panel } from '../../ui/parts.tsx';
import type { Agent } from './actions.ts';

type Runner = NonNullable<Agent['runner']>;

const ABOUT: Record<Runner['kind'], string> = {
  acp: 'The host starts this program to do the work, and verifies what it leaves in the workspace. Limits on tokens and cost do not see what it spends.',
  function:
    "A function in the host's program does the work, and the host verifies it. Limits on tokens and cost see only what it reports.",
  outside:
    'It runs elsewhere and calls in over MCP. The host verifies its work, and cannot make it take a turn.',
};

export function nameOf(runner: Runner): string {
  if (runner.kind === 'acp') return `A coding agent (${runner.program})`;
  return runner.kind === 'function' ? 'A function' : 'An outside agent';
}

export function RunnerPanel({ runner }: { runner: Runner }): VNode {
  return (
    <Panel title="Runner">
      <Facts
        of={{
          'Work is done by': nameOf(runner),
          'Needs no approval for':
            runner.kind === 'acp' && (runner.allow.map(words).join(', ') || 'Nothing that it asks'),
        }}
      />
      <p class="muted">{ABOUT[runner.kind]}</p>
    </Panel>
  );
}
