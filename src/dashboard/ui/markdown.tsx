/** Markdown as elements. The library only parses: no HTML is made, so none in the text can come alive. */

import markdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';

const parser = markdownIt({ html: false, linkify: true, breaks: true });
// Otherwise a file such as README.md or main.py is taken for a site.
parser.linkify.set({ fuzzyLink: false });
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

function linkTo(url: unknown, children: ComponentChildren): VNode {
  const href = String(url);
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case 'inline':
      return elementsOf(token.children ?? []);
    case 'code_inline':
      return <code>{token.content}</code>;
    case 'code_block':
    case 'fence':
      return <pre>{token.content}</pre>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    // Loading it would tell its server whatever the address holds.
    case 'image':
      return linkTo(token.attrGet('src'), `Image: ${token.content || token.attrGet('src')}`);
    default:
      return token.content;
  }
}

function branch(token: Token, children: ComponentChildren[]): ComponentChildren {
  const { tag, hidden } = token;
  if (hidden) return children;
  if (tag === 'a') return linkTo(token.attrGet('href'), children);
  if (tag === 'ol') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  // Below the page's own headings.
  if (/^h\d$/.test(tag)) return h(tag < 'h3' ? 'h3' : 'h4', null, children);
  const align = /text-align:(\w+)/.exec(String(token.attrGet('style')))?.[1];
  return h(tag, { class: align }, children);
}

function elementsOf(tokens: Token[]): ComponentChildren[] {
  const open: [Token, ComponentChildren[]][] = [];
  let children: ComponentChildren[] = [];
  for (const token of tokens) {
    const outer = token.nesting < 0 ? open.pop() : undefined;
    if (outer) {
      outer[1].push(branch(outer[0], children));
      children = outer[1];
    } else if (token.nesting > 0) {
      open.push([token, children]);
      children = [];
    } else {
      children.push(leaf(token));
    }
  }
  return children;
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{elementsOf(parser.parse(text, {}))}</div>, [text]);
}
