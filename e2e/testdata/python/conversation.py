"""Holds one conversation through an SDK: conversation.py SDK ORIGIN PROMPT...

It prints {answers, error} as JSON.
"""
import asyncio
import json
import sys
import traceback
from functools import partial
from pathlib import Path

import openai
import pydantic

MODEL = "gpt-5"
INSTRUCTIONS = "Do each task."


def read_file(path: str) -> str:
    """Reads a file."""
    with open("ran.log", "a") as log:
        print(path, file=log)
    return Path(path).read_text()


class ReadFile(pydantic.BaseModel):
    path: str


async def ask_openai(base_url, history, prompt):
    """The OpenAI SDK, with responses.stream()."""
    client = openai.AsyncOpenAI(base_url=base_url)
    history.append({"role": "user", "content": prompt})
    tools = [openai.pydantic_function_tool(ReadFile, name="read_file")]
    while True:
        async with client.responses.stream(model=MODEL, instructions=INSTRUCTIONS, tools=tools, input=history) as stream:
            response = await stream.get_final_response()
        history += response.output
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        for call in calls:
            output = read_file(call.parsed_arguments.path)
            history.append({"type": "function_call_output", "call_id": call.call_id, "output": output})


async def ask_agents(base_url, history, prompt):
    """The OpenAI Agents SDK, streaming."""
    import agents  # slow, so only here

    agents.set_tracing_disabled(True)
    model = agents.OpenAIResponsesModel(MODEL, openai.AsyncOpenAI(base_url=base_url))
    agent = agents.Agent(name="reader", model=model, instructions=INSTRUCTIONS, tools=[agents.function_tool(read_file)])
    result = agents.Runner.run_streamed(agent, [*history, {"role": "user", "content": prompt}])
    async for _ in result.stream_events():
        pass
    history[:] = result.to_input_list()
    return result.final_output


async def ask_langgraph(base_url, history, prompt, **options):
    """LangChain's agent, which is a LangGraph graph."""
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, base_url=base_url, use_responses_api=True, **options)
    agent = create_agent(model, tools=[read_file], system_prompt=INSTRUCTIONS)
    state = await agent.ainvoke({"messages": [*history, ("user", prompt)]})
    history[:] = state["messages"]
    return history[-1].text


async def ask_pydantic_ai(base_url, history, prompt, settings=None, **options):
    """Pydantic AI."""
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIResponsesModel(MODEL, provider=OpenAIProvider(base_url=base_url), settings=settings)
    agent = Agent(model, instructions=INSTRUCTIONS, tools=[read_file])
    result = await agent.run(prompt, message_history=history, **options)
    history[:] = result.all_messages()
    return result.output


async def drain(_context, events):
    async for _ in events:
        pass


# Of each framework, one form streams and resends its history. The other does not stream, and names its last response.
SDKS = {
    "openai": ask_openai,
    "agents": ask_agents,
    "langgraph": partial(ask_langgraph, streaming=True),
    "langgraph-chained": partial(ask_langgraph, use_previous_response_id=True),
    "pydantic-ai": partial(ask_pydantic_ai, event_stream_handler=drain),
    "pydantic-ai-chained": partial(ask_pydantic_ai, settings={"openai_previous_response_id": "auto"}),
}


async def main(sdk, origin, *prompts):
    history = []
    outcome = {"answers": []}
    try:
        for prompt in prompts:
            outcome["answers"].append(await SDKS[sdk](f"{origin}/v1", history, prompt))
    except Exception:
        outcome["error"] = traceback.format_exc(limit=-3)
    print(json.dumps(outcome))


asyncio.run(main(*sys.argv[1:]))
