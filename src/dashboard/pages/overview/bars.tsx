import type { VNode } from 'preact';
import { Explain } from '../../ui/term.tsx';

export interface Series {
  name: string;
  /** The name of a colour in the style sheet. */
  colour: string;
  /** One for each label. */
  values: number[];
}

interface BarsProps {
  title: string;
  labels: string[];
  series: Series[];
  format(value: number): string;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** A stacked bar chart. A screen reader gets the same figures as a table. */
export function Bars({ title, labels, series, format }: BarsProps): VNode {
  const at = (index: number): number[] => series.map(({ values }) => values[index] ?? 0);
  const highest = Math.max(...labels.map((_, index) => sum(at(index))));
  const tip = (index: number): string =>
    series.map(({ name, values }) => `\n${name}: ${format(values[index] ?? 0)}`).join('');

  return (
    <figure class="bars">
      <ul class="row legend">
        {series.map(({ name, colour, values }) => (
          <li key={name} style={{ '--colour': `var(--${colour})` }}>
            {name} <strong>{format(sum(values))}</strong>
            <Explain text={name} />
          </li>
        ))}
      </ul>
      <div aria-hidden="true">
        <span class="muted small">{format(highest)}</span>
        <div class="plot">
          {labels.map((label, index) => (
            <div key={index} title={label + tip(index)}>
              {series.map(({ name, colour, values }) => (
                <div
                  key={name}
                  style={{
                    height: `${(100 * (values[index] ?? 0)) / highest}%`,
                    background: `var(--${colour})`,
                  }}
                />
              ))}
            </div>
          ))}
        </div>
        <div class="row spread muted small">
          <span>{labels[0]}</span>
          <span>{labels.at(-1)}</span>
        </div>
      </div>
      <div class="unseen">
        <table aria-label={title}>
          <thead>
            <tr>
              {['From', ...series.map(({ name }) => name)].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {labels.map((label, index) => (
              <tr key={index}>
                {[label, ...at(index).map(format)].map((text, column) => (
                  <td key={column}>{text}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </figure>
  );
}
