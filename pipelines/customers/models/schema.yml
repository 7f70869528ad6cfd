models:
  - name: customers_daily
    description: Each customer's plan on each day.
    columns:
      - name: plan
        data_tests:
          - relationships: {to: ref('plans'), field: plan}
