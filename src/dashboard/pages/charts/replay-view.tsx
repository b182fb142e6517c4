/** Steps through a file that the simulator saved. It is read in the browser and sent nowhere. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SavedRun } from '../../../charts/saved-run.ts';
import { href } from '../../data/place.ts';
import { Choice } from '../../ui/filters.tsx';
import { count, words } from '../../ui/format.ts';
import { Notice, Page, Panel } from '../../ui/parts.tsx';
import { Empty } from '../../ui/states.tsx';
import { Stepper } from './stepper.tsx';

function Run({ run: { actors, violation, timeline } }: { run: SavedRun }): VNode {
  const [chosen, setChosen] = useState(actors.findLast(({ kind }) => kind === 'commitment')?.id);
  const actor = actors.find(({ id }) => id === chosen) ?? actors[0];
  return (
    <>
      {violation && (
        <Notice tone="warn">
          <strong>Violated: {violation.invariant}</strong>
          <p class="text">{violation.message}</p>
        </Notice>
      )}
      <div class="row">
        <Choice
          label="Chart of"
          value={actor?.id ?? ''}
          options={actors.map(({ id, kind, moves }, index) => [
            id,
            `${index + 1}. ${words(kind)} (${count(moves.length, 'move')})`,
          ])}
          onChange={setChosen}
        />
      </div>
      {actor && <Stepper key={actor.id} kind={actor.kind} moves={actor.moves} />}
      {timeline && (
        <Panel title="Timeline">
          <pre>{timeline.join('\n')}</pre>
        </Panel>
      )}
    </>
  );
}

export function ReplayView(): VNode {
  const [opened, setOpened] = useState<{ name: string; run: SavedRun | string }>();

  async function open(file: File | undefined): Promise<void> {
    if (!file) return;
    const { readSavedRun } = await import('../../../charts/saved-run.ts');
    // Unlike `file.text()`, a FileReader heeds a byte order mark.
    const reader = new FileReader();
    reader.onloadend = () => setOpened({ name: file.name, run: readSavedRun(`${reader.result}`) });
    reader.readAsText(file);
  }

  const picker = (
    <input
      type="file"
      accept=".json"
      aria-label="Replay file"
      onChange={(event) => open(event.currentTarget.files?.[0])}
    />
  );
  return (
    <Page title="Replay" parent={['Charts', href('actors')]} tools={picker}>
      {!opened && (
        <div class="panel">
          <Empty title="No replay is open">
            Choose a file that <code>pinhold simulate</code> saved. It stays in this browser.
          </Empty>
        </div>
      )}
      {typeof opened?.run === 'string' && (
        <Notice tone="bad">
          <strong>{opened.name} cannot be shown</strong>
          <p>{opened.run}</p>
        </Notice>
      )}
      {typeof opened?.run === 'object' && <Run key={opened.name} run={opened.run} />}
    </Page>
  );
}
