export { machines } from './charts/machines.ts';
