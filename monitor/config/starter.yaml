# Turnwatch's settings. All are optional: uncomment what you need, then run `turnwatch doctor`.
# ${NAME} takes a value from the environment. Every key is listed in docs/configuration.md.

# A model for the judges that code cannot decide. docs/providers.md lists the providers.
#models:
#  default: {model: "openai:gpt-4.1-mini", api_key: "${OPENAI_API_KEY}"}

# Model judges see as many turns as this buys.
#sampling:
#  max_usd_per_day: 5

# This list replaces the default judges.
#judges:
#  - {name: answered, check: answered}
#  - {name: no_step_failed, check: no_step_failed}
#  - {name: no_promises, check: must_not_include, phrases: ["guaranteed refund"]}
#  - {name: grounded, rubric: grounded}
#  - {name: on_policy, question: "Does the answer keep to the returns policy?", reads: [input, output]}
#  # An open question. Its reasons show the faults that you wrote no judge for.
#  - {name: acceptable, rubric: acceptable, rate: 0.05}
#  # For agents: each tool call, and answers that claim what no tool did.
#  - {name: right_tool, rubric: right_tool}
#  - {name: claims_match_actions, rubric: claims_match_actions}
#  - {name: quality, question: "How good is the answer?", scale: [1, 5], pass_at: 4}

# Where alerts go, and where their links lead.
#public_url: https://turnwatch.example.com
#alerts:
#  channels:
#    - {apprise: "${SLACK_URL}"}

# Your own names and numbers, which are nobody's personal data.
#privacy:
#  allow: ["support@example.com"]

# Text, and then the whole turn, is deleted this long after it arrives. Rates, labelled turns and cases stay.
#retention:
#  text_days: 30
#  turn_days: 90

# Needed to serve on any address but loopback.
#access:
#  password: ${DASHBOARD_PASSWORD}
#  ingest_tokens:
#    - {token: "${INGEST_TOKEN}", project: default}
