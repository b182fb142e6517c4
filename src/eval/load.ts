/** Finds, reads and checks task files. */

import { existsSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, parse } from 'node:path';
import { z } from 'zod';
import { invalidInput } from '../../host/kernel/check-input.ts';
import { suggest } from '../../host/kernel/nearest.ts';
import { CONFIG_NAMES, isFile, resolvePath } from '../config/load.ts';
import { checkFile, readYaml } from '../config/yaml.ts';
import { type Task, taskSchema } from './task.ts';

const SHIPPED = 'starter';

/** Unlike a config file, a task holds source code, so `${…}` in it is only text. */
function tasksIn(file: string): Task[] {
  const yaml = readYaml(file, 'invalid_input', 'Make the tasks a list.');
  const isList = Array.isArray(yaml.value);
  const tasks = isList
    ? checkFile(z.array(taskSchema).min(1), yaml)
    : [checkFile(taskSchema, yaml)];

  const { name } = parse(file);
  return tasks.map((task, index) => ({
    ...task,
    id: task.id ?? (isList ? `${name}-${index + 1}` : name),
  }));
}

function filesAt(source: string, cwd: string): string[] {
  const root = dirname(createRequire(import.meta.url).resolve('pinhold/package.json'));
  const isShipped = source.toLowerCase() === SHIPPED;
  const path = isShipped ? join(root, 'eval', SHIPPED) : resolvePath(cwd, source);
  if (source.trim() === '' || !existsSync(path)) {
    throw invalidInput(
      `There are no tasks at "${source}". Name a YAML or JSON file, a folder of them, or "${SHIPPED}".`,
    );
  }
  if (!statSync(path).isDirectory()) return [path];

  const files = readdirSync(path)
    .filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name) && !CONFIG_NAMES.includes(name))
    .sort()
    .map((name) => join(path, name))
    .filter(isFile);
  if (files.length === 0) throw invalidInput(`${path}: holds no .yaml, .yml or .json file.`);
  return files;
}

/** `source` is a file, a folder, or the name of the shipped set. */
export function loadTasks(source: string, cwd: string = process.cwd()): Task[] {
  const homes = new Map<string, string>();
  return filesAt(source, cwd).flatMap((file) => {
    const tasks = tasksIn(file);
    for (const { id } of tasks) {
      const home = homes.get(id.toLowerCase());
      if (home)
        throw invalidInput(`${file}: id: "${id}" is already used in ${home}. Choose another.`);
      homes.set(id.toLowerCase(), file);
    }
    return tasks;
  });
}

export function selectTasks<T extends { id: string }>(
  tasks: T[],
  only: readonly string[] | undefined,
  noun = 'task',
): T[] {
  if (!only) return tasks;

  const ids = tasks.map(({ id }) => id);
  const chosen = only.map((wanted) => {
    const task = tasks.find(({ id }) => id.toLowerCase() === wanted.toLowerCase());
    if (!task)
      throw invalidInput(`--only: there is no ${noun} "${wanted}". ${suggest(wanted, ids)}`);
    return task;
  });
  return tasks.filter((task) => chosen.includes(task));
}
