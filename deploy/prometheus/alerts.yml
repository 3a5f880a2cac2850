groups:
  - name: inkdigit
    rules:
      - record: inkdigit:requests:share5m
        expr: >
          sum by (outcome) (rate(inkdigit_requests_total[5m]))
          / scalar(sum(rate(inkdigit_requests_total[5m])))
      - record: inkdigit:request_seconds:p99_5m
        expr: >
          histogram_quantile(0.99,
            sum by (question, le) (rate(inkdigit_request_duration_seconds_bucket[5m])))
      - record: inkdigit:workers:busy5m
        expr: sum(rate(inkdigit_worker_busy_seconds_total[5m])) / sum(inkdigit_workers)
      - record: inkdigit:images:count1h
        expr: sum by (model, status) (increase(inkdigit_images_total[1h]))

      - alert: InkdigitDown
        # Not `up == 0`: a server that is found by DNS leaves the list when it stops.
        expr: absent(up{job="inkdigit"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No server answers. Read the logs of the last one to stop.

      - alert: InkdigitFailing
        expr: inkdigit:requests:share5m{outcome="error"} > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail inside the server. Read its log."

      - alert: InkdigitRefusing
        expr: inkdigit:requests:share5m{outcome="unavailable"} > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests meet a full queue. Add replicas or cores."

      - alert: InkdigitSaturated
        expr: inkdigit:workers:busy5m > 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The workers are busy {{ $value | humanizePercentage }} of the time. Add replicas or cores.

      - alert: InkdigitSlow
        expr: inkdigit:request_seconds:p99_5m{question="classify"} > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One classification in 100 takes {{ $value | humanizeDuration }} or more. Look at the queue.

      - alert: InkdigitWorkersCrashing
        expr: increase(inkdigit_worker_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: Workers of {{ $labels.instance }} keep being replaced. Check its memory limit and its log.

      - alert: InkdigitModelRefused
        expr: increase(inkdigit_model_refusals_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused a model file, and kept what it had. Its log has the cause."

      - alert: InkdigitVersionsDiffer
        expr: count by (model) (count by (model, version) (inkdigit_model_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The servers have different versions of {{ $labels.model }}. Compare their model folders.

      - alert: InkdigitLessSure
        # A new scanner, form or model shows here first, with no labels needed.
        expr: >
          (
            sum by (model) (inkdigit:images:count1h{status="sure"})
            / sum by (model) (inkdigit:images:count1h)
          ) < (
            sum by (model) (increase(inkdigit_images_total{status="sure"}[1d] offset 1h))
            / sum by (model) (increase(inkdigit_images_total[1d] offset 1h))
          ) - 0.15
          and sum by (model) (inkdigit:images:count1h) > 200
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is sure of far fewer images than in the last day. Look at recent ones."
