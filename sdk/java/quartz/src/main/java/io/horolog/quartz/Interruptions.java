package io.horolog.quartz;

import io.horolog.HorologException;
import io.horolog.v1.CancelExecutionRequest;
import io.horolog.v1.Execution;
import io.horolog.v1.GetExecutionRequest;
import io.horolog.v1.Status;
import java.util.List;
import org.quartz.InterruptableJob;
import org.quartz.JobKey;
import org.quartz.SchedulerException;
import org.quartz.UnableToInterruptJobException;

/** Interrupting as Quartz does it, which takes only an InterruptableJob. Each says whether anything was running. */
record Interruptions(Catalog catalog) {
    private interface LookUp {
        List<Execution> running() throws SchedulerException;
    }

    boolean interruptJob(JobKey key) throws UnableToInterruptJobException {
        return interrupt(() -> catalog.executions(Keys.text(key), Status.STATUS_RUNNING));
    }

    boolean interruptExecution(String id) throws UnableToInterruptJobException {
        var request = GetExecutionRequest.newBuilder().setId(id).build();
        return interrupt(() -> Catalog.ifFound(() -> catalog.client().getExecution(request)).stream()
                .filter(execution -> execution.getStatus() == Status.STATUS_RUNNING)
                .toList());
    }

    private boolean interrupt(LookUp lookUp) throws UnableToInterruptJobException {
        try {
            List<Execution> running = lookUp.running();
            for (Execution execution : running) {
                cancel(execution);
            }
            return !running.isEmpty();
        } catch (SchedulerException | HorologException cause) {
            throw new UnableToInterruptJobException(cause);
        }
    }

    private void cancel(Execution execution) throws SchedulerException {
        var handler = catalog.client().getJob(execution.getJob()).getHandler();
        var type = catalog.classes().find(handler);
        if (type.isEmpty() || !InterruptableJob.class.isAssignableFrom(type.get())) {
            throw new SchedulerException("job " + execution.getJob()
                    + " is no InterruptableJob; to interrupt its thread, use Client.cancelExecution");
        }
        var request = CancelExecutionRequest.newBuilder().setId(execution.getId());
        catalog.client().cancelExecution(request.build());
    }
}
