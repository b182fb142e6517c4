export {
  type ContractCheck,
  type ContractPlatform,
  connectorContract,
  type SendFault,
} from './contract.ts';
export type { SlackOptions, SmsOptions, TelegramOptions } from './platform/options.ts';
export { splitText } from './platform/split.ts';
export { slack } from './slack/connector.ts';
export { sms } from './sms/connector.ts';
export { telegram } from './telegram/connector.ts';
