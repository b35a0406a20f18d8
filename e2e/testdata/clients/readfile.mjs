// The tool that every client gets. It notes each run in ran.log.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';

export const readFile = {
  name: 'read_file',
  description: 'Reads a file.',
  parameters: z.object({ path: z.string() }),
  execute({ path }) {
    appendFileSync('ran.log', `${path}\n`);
    return existsSync(path) ? readFileSync(path, 'utf8') : 'There is no such file.';
  },
};
