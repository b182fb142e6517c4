/** A chart's states and transitions as plain data, read from the machine itself. */

import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';
import type { z } from 'zod';
import type { outlineSchema } from './outline-schema.ts';

export type Outline = z.output<typeof outlineSchema>;
export type StateOutline = Outline['states'][number];
export type TransitionOutline = Outline['transitions'][number];

export function nodesUnder(node: AnyStateNode): AnyStateNode[] {
  return Object.values<AnyStateNode>(node.states).flatMap((child) => [child, ...nodesUnder(child)]);
}

export function transitionsOf(node: AnyStateNode): AnyTransitionDefinition[] {
  return [...[...node.transitions.values()].flat(), ...(node.always ?? [])];
}

/** As a chart is labelled. XState gives the event of a delay a longer name. */
export function eventLabel(type: string): string {
  const delay = /^xstate\.after\.([^.]+)/.exec(type)?.[1];
  return delay ? `after ${delay}` : type || 'always';
}

function outlineTransition(transition: AnyTransitionDefinition): TransitionOutline {
  const { source, target, eventType, guard } = transition;
  return {
    from: source.path.join('.'),
    to: target?.[0]?.path.join('.') ?? null,
    event: eventLabel(eventType),
    guard:
      typeof guard === 'object' ? Object.values(guard).join(' ') : guard ? String(guard) : null,
  };
}

export function outlineOf({ id: name, root }: AnyStateMachine): Outline {
  const nodes = [root, ...nodesUnder(root)];
  return {
    name,
    states: nodes.map((node) => ({
      path: node.path.join('.'),
      key: node.key,
      type: node.type as StateOutline['type'],
      isInitial: node.parent?.type === 'compound' && node.parent.initial.target[0] === node,
    })),
    transitions: nodes.flatMap(transitionsOf).map(outlineTransition),
  };
}

export function childrenOf({ states }: Outline, parent: StateOutline): StateOutline[] {
  const prefix = parent.path === '' ? '' : `${parent.path}.`;
  return states.filter(({ path, key }) => path === prefix + key);
}

export function transitionLabel({ event, guard }: TransitionOutline): string {
  if (guard === null) return event;
  return event === 'always' ? `[${guard}]` : `${event} [${guard}]`;
}
