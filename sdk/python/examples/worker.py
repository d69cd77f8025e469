import logging

from horolog import Context, Outcome, Worker

logging.basicConfig(level=logging.INFO)
worker = Worker("shop")


@worker.handler("orders", cron="*/2 * * * * ?")
def sync(context: Context) -> Outcome:
    runs = (context.state or 0) + 1
    logging.info("syncing for %s", context.scheduled_at)
    return Outcome(state=runs)


worker.run()
