/** The command that makes the page's request from a shell. */

const shellWord = (text: string): string => (/^[\w@./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

export function curlCommand(query: Record<string, string>, file: string, needsToken: boolean): string {
  const parameters = new URLSearchParams(query).toString().replaceAll('%2C', ',');
  return [
    'curl --fail-with-body',
    // The token itself stays out, since commands get pasted into chats and bug reports.
    ...(needsToken ? ['-H "authorization: Bearer $GCNOPT_TOKEN"'] : []),
    // Code in JSON otherwise comes inside the whole answer.
    ...(query.emit === 'dag' ? ["-H 'accept: text/plain'"] : []),
    `--data-binary ${shellWord(`@${file}`)}`,
    shellWord(new URL(`v1/optimize?${parameters}`, document.baseURI).href),
  ].join(' ');
}
