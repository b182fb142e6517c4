/** The routes that are not operations. */

export const HEALTH_PATH = '/api/commitments/health';
export const READY_PATH = '/ready';
export const CALLER_PATH = '/api/caller';
export const EVENTS_PATH = '/api/events';
export const OPENAPI_PATH = '/api/openapi.json';
export const METRICS_PATH = '/metrics';
export const CHAT_PATH = '/api/agents/{agent}/chat';
export const CHAT_STREAM_PATH = `${CHAT_PATH}/{id}/stream`;
export const CHAT_MESSAGES_PATH = `${CHAT_PATH}/{id}/messages`;
