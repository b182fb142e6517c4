import { DEFAULT_PORT } from './defaults.ts';

/** As it stands it differs from no config only in its voice, and each commented setting works once uncommented. */
export const STARTER = `# Pinhold's settings. Paths are relative to this file, and flags override it.
# \${NAME} is read from the environment, or from a .env file beside this one.

# With no model here, ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY chooses one.
# The providers are anthropic, openai, google, ollama and openai-compatible.
# model:
#   name: ollama:qwen3:8b
#   url: http://localhost:11434
#   contextTokens: 32768
#   apiKey: \${MODEL_API_KEY:-none}

# The writer sets the criteria and the verifier judges them. Each can have its own model.
# models:
#   verifier: ollama:qwen3:32b

# data: .pinhold
# port: ${DEFAULT_PORT}
# nats: auto

agents:
  - id: default
    # The folder that its file tools are confined to, and where checks run.
    workspace: .
    # persona: You look after this repository. Keep changes small.

    # Notices in everyday words. With technical they name keys, ids and commands.
    voice: plain
    # Keeps each reply from people until its work has been verified.
    # holdReplies: true

    # Added to the criteria of every commitment.
    # checks:
    #   - command: npm test
    # protect:
    #   - test/**

    # What one commitment may use before a person must raise it.
    # allowance: { attempts: 12, calls: 480 }

    # Per million tokens. With prices, spend is shown in money and can be capped.
    # prices:
    #   agent: { input: 3, output: 15, cachedInput: 0.3 }
    # daily: { cost: 20 }
`;
