models:
  - name: stg_transactions
    description: One row for each transaction.
    columns:
      - name: transaction_id
        data_tests: [unique, not_null]
  - name: int_user_stats
    description: Count, mean and standard deviation of each user's amounts, merged by hand.
    columns:
      - name: user_id
        data_tests: [unique]
  - name: user_stats
    description: The same figures from an aggregate model.
