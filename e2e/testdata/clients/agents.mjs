// The OpenAI Agents SDK. Variants: default (a session in memory), websocket,
// chained (by previousResponseId, with the model "local"), a compaction session in the mode auto or input, and built-in (the shell and patch tools).
import { execSync } from 'node:child_process';
import {
  Agent, MemorySession, OpenAIResponsesCompactionSession, applyPatchTool, run, shellTool, tool,
  setDefaultOpenAIClient, setOpenAIResponsesTransport, setTracingDisabled,
} from '@openai/agents';
import OpenAI from 'openai';

// The editor changes no file. It answers with the file's text, as the other tools do.
function builtInTools(readFile) {
  const execute = (command) => ({ stdout: execSync(command, { encoding: 'utf8' }), stderr: '', outcome: { type: 'exit', exitCode: 0 } });
  return [
    shellTool({ shell: { run: async ({ commands }) => ({ output: commands.map(execute) }) } }),
    applyPatchTool({ editor: { deleteFile: async (operation) => ({ output: readFile.execute(operation) }) } }),
  ];
}

export function start({ variant, origin, readFile, model, instructions, maxSteps }) {
  setTracingDisabled(true);
  setDefaultOpenAIClient(new OpenAI({ baseURL: `${origin}/v1` }));
  if (variant === 'websocket') setOpenAIResponsesTransport('websocket');
  const session = ['auto', 'input'].includes(variant)
    ? new OpenAIResponsesCompactionSession({ model, compactionMode: variant })
    : new MemorySession();
  const tools = variant === 'built-in' ? builtInTools(readFile) : [tool(readFile)];
  const agent = new Agent({ name: 'reader', model: variant === 'chained' ? 'local' : model, instructions, tools });
  let previousResponseId;
  return async (prompt) => {
    const history = variant === 'chained' ? { previousResponseId } : { session };
    const result = await run(agent, prompt, { ...history, stream: true, maxTurns: maxSteps });
    for await (const _ of result);
    await result.completed;
    previousResponseId = result.lastResponseId;
    return result.finalOutput;
  };
}
