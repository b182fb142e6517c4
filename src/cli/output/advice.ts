/** A provider's 404 does not say which of two settings is wrong. */
export function withAdvice(problem: string): string {
  if (!problem.includes('HTTP 404')) return problem;
  return `${problem.replace(/\.$/, '')}. Check the model's name, and that its address ends in /v1.`;
}

export const TRY_DOCTOR =
  'To find out whether your models are the cause, run `pinhold doctor` with the same model flags.';
