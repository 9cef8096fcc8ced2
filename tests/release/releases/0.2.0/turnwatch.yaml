access:
  admin_tokens:
  - name: root
    token: root-token
  ingest_tokens:
  - project: default
    token: root-token
alerts:
  disabled:
  - latency
  min_drop: 4
failure_modes:
  model: null
ingest:
  tags:
    keywords:
      delivery:
      - order
      - заказ*
      - замовлення
judges:
- check: answered
- check: must_not_include
  name: no_promises
  phrases:
  - guaranteed refund
- name: right
  question: Is it right?
  when:
    tag:
    - delivery
- name: quality
  pass_at: 4
  question: How good is it?
  scale:
  - 1
  - 5
  when:
    tag:
    - vip
key: a key for this fixture and nothing else, 0123456789
models:
  default:
    base_url: http://127.0.0.1:34373/v1
    model: openai:scripted
privacy:
  allow:
  - help@example.com
  patterns:
    MEMBER_ID: M-\d{6}
retention:
  text_days: 30
  turn_days: 90
sampling:
  max_usd_per_day: 2
  rate: 1
segments:
  metadata:
  - plan
signals:
  feedback:
    csat:
      negative:
      - 1
      - 2
      positive:
      - 4
      - 5
