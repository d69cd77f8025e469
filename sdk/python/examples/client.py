from horolog import Client, job

with Client() as client:
    client.upsert_job(job=job("orders/nightly", "orders", "sync", cron="0 30 2 * * ?", zone="Europe/Oslo"))
    execution = client.run_job(job="orders/nightly")
    print(client.wait_for_execution(execution.id).summary)
