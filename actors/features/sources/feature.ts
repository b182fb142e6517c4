/** Assignment sources: work that is assigned elsewhere is taken up as commitments. */

import type { Feature } from '../../core/protocols/feature.ts';
import { sourceChart } from './chart.ts';

export const sources: Feature = { charts: [sourceChart] };
