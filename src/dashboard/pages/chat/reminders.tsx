/** The reminders and scheduled tasks that will come to a conversation. */

import type { VNode } from 'preact';
import { allOf } from '../../../../host/operations/define/route.ts';
import { api } from '../../data/api.ts';
import type { Where } from '../../data/live.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { type Action, Actions } from '../../ui/actions.tsx';
import { Badge, Panel } from '../../ui/parts.tsx';
import { placeOf } from '../../ui/prose.ts';
import { Loaded } from '../../ui/states.tsx';
import { ZONE } from '../obligations/actions.ts';
import { Repeat, repeatFields, ruleIn } from '../obligations/repeats.tsx';
import { dueOf } from '../obligations/standing.tsx';

function remind({ agent, conversation }: Where): Action {
  return {
    label: 'Set a reminder',
    submit: 'Set',
    of: [agent, conversation],
    subject: `In ${placeOf(conversation)}`,
    about: 'Everyone in the conversation will see it, word for word.',
    fields: [
      { name: 'statement', label: 'Text', required: true },
      {
        name: 'due',
        label: 'When',
        isShort: true,
        required: true,
        hint: 'Such as "Friday at 9am".',
      },
      ZONE,
      ...repeatFields(),
    ],
    done: 'The reminder is set.',
    run: ({ statement = '', due, timeZone, ...values }) =>
      api.recordObligation({
        ...{ agent, conversation, statement, due, timeZone },
        rrule: ruleIn(values),
        reminder: true,
      }),
  };
}

export function Reminders({ agent, conversation }: Where): VNode {
  const query = useQuery(async () => {
    const seen = await allOf((after) =>
      api.listDue({ agent, conversation, reminder: true, after }),
    );
    return seen.filter((one) => one.conversation === conversation);
  }, [agent, conversation]);

  return (
    <Panel title="Reminders" tools={<Actions of={[remind({ agent, conversation })]} />}>
      <Loaded query={query}>
        {(reminders) =>
          reminders.length === 0 ? (
            <p class="muted">None is set.</p>
          ) : (
            <ul class="items">
              {reminders.map((one) => (
                <li key={one.id}>
                  <div class="row spread">
                    <a href={href('obligation', { agent, id: one.id })}>{one.statement}</a>
                    {one.act && <Badge tone="busy">Task</Badge>}
                  </div>
                  <span class="muted small">{dueOf(one)}</span>
                  {one.rrule && (
                    <span class="muted small">
                      <Repeat rule={one.rrule} due={one.due} />
                    </span>
                  )}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
