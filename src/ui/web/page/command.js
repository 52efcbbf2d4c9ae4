// Commands to copy. The page changes nothing itself, so it shows what to type instead.

import { element } from './dom.js';

/** @import { Child } from './dom.js' */

/**
 * @param {string} purpose Such as `When it is mended`.
 * @param {string} line Its arguments must come from the daemon, which makes them safe for a shell.
 */
export function command(purpose, line) {
  const button = element('button', { 'type': 'button', 'aria-label': `Copy ${line}` }, 'Copy');
  return element(
    'div.command',
    {},
    element('span.quiet.small', {}, purpose),
    element('div.spread', {}, element('code', {}, line), button),
  );
}

/**
 * Sets the commands in a sentence apart, which the daemon puts between backticks.
 * @param {string} text
 * @returns {Child[]}
 */
export function withCommands(text) {
  return text.split('`').map((part, index) => (index % 2 ? element('code', {}, part) : part));
}

/**
 * What someone may want to do about a host or a cable with a fault.
 * @param {string} argument
 */
export function repairCommands(argument) {
  return [
    command('While it is worked on', `sudo ibmon silence add ${argument} --for 4h --reason repair`),
    command('When it is mended', `sudo ibmon repaired ${argument}`),
  ];
}

export function listenToCopying() {
  document.addEventListener('click', ({ target }) => {
    const isButton = target instanceof HTMLButtonElement;
    const code = isButton && target.closest('.command')?.querySelector('code');
    if (code) {
      // Over plain HTTP a browser has no clipboard for a page, and Ctrl-C takes the selection.
      getSelection()?.selectAllChildren(code);
      navigator.clipboard?.writeText(code.textContent ?? '');
    }
  });
}
