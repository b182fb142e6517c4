/** Assignment sources: work that is assigned elsewhere is taken up as commitments. */

import type { Feature } from '../../core/protocols/feature.ts';
import { sourceChart } from './chart.ts';

const MOST_WARNINGS = 10;

export const sources: Feature = {
  charts: [sourceChart],
  titleOf: (reads, kind, id) =>
    kind === 'source' ? reads.get('sources', { id })?.name : undefined,
  warnings: (reader) =>
    reader
      .find('sources', { agent: reader.agent })
      .flatMap(({ id, agent, name }) => {
        const source = reader.peek('source', id);
        const [problem] = source?.matches('enabled') ? (source.context.scan?.problems ?? []) : [];
        const message = `Agent "${agent}": the last scan of "${name}" was not complete. ${problem}`;
        return problem ? { code: 'source_incomplete', message } : [];
      })
      .slice(0, MOST_WARNINGS),
};
