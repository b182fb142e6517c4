/** The features that the host is built with. Take a line out, and the host runs without that one. */

export { capture } from './capture/feature.ts';
export { ledger } from './ledger/feature.ts';
export { memory } from './memory/feature.ts';
export { privacy } from './privacy/feature.ts';
export { runners } from './runners/feature.ts';
export { sources } from './sources/feature.ts';
