const lastInLine = new Map<string, Promise<unknown>>();

/** Work on one path runs one piece at a time, across every workspace in the process. */
export async function withPathLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const mine = (lastInLine.get(path) ?? Promise.resolve()).then(work, work);
  lastInLine.set(path, mine);
  try {
    return await mine;
  } finally {
    if (lastInLine.get(path) === mine) lastInLine.delete(path);
  }
}
