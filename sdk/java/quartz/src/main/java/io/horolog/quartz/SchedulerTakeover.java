package io.horolog.quartz;

import io.horolog.Worker;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SchedulerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.scheduling.quartz.SchedulerFactoryBean;

/**
 * Has the application's SchedulerFactoryBean, whether Spring Boot's or its own, make a {@link HorologScheduler}. The bean
 * goes on to set the job factory and to register jobs and listeners, and the starter's worker runs the jobs.
 */
final class SchedulerTakeover implements BeanPostProcessor, PriorityOrdered, Engine {
    private final Supplier<HorologScheduler.Builder> settings;
    private SchedulerFactoryBean bean;
    private HorologScheduler scheduler;
    private volatile boolean isWorkerBuilt;
    private volatile boolean isOffered;
    private volatile boolean isClosing;

    SchedulerTakeover(Supplier<HorologScheduler.Builder> settings) {
        this.settings = settings;
    }

    /** A SchedulerFactoryBean that was made before this is in place would start Quartz. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Object postProcessBeforeInitialization(Object candidate, String name) {
        if (candidate instanceof SchedulerFactoryBean factoryBean) {
            if (bean != null) {
                throw new IllegalStateException(
                        "the SchedulerFactoryBean " + name + " is the application's second; in Horolog they "
                                + "would share all jobs, so merge them and keep the jobs apart by groups");
            }
            bean = factoryBean;
            factoryBean.setSchedulerFactory(new Factory(name));
        }
        return candidate;
    }

    void offerTo(Worker.Builder worker) {
        if (scheduler == null) {
            throw new IllegalStateException(
                    "horolog-quartz found no SchedulerFactoryBean; add spring-boot-starter-quartz, or set "
                            + "horolog.quartz.enabled=false");
        }
        isWorkerBuilt = true;
        if (bean.isAutoStartup() || scheduler.isStarted()) {
            scheduler.offerTo(worker);
            isOffered = true;
        }
    }

    void noteClosing() {
        isClosing = true;
    }

    @Override
    public void start(Consumer<Worker.Builder> handlers) throws SchedulerException {
        if (isWorkerBuilt && !isOffered) {
            throw new SchedulerException(
                    "the worker has started without Quartz's jobs; set spring.quartz.auto-startup=true");
        }
    }

    /** The starter drains the worker when the application closes, and not before. */
    @Override
    public void stop(boolean waitForJobs) throws SchedulerException {
        if (isOffered && !isClosing) {
            throw new SchedulerException(
                    "the jobs run for as long as the application does; use pauseJobs, or close the application");
        }
    }

    private final class Factory implements SchedulerFactory {
        private final String name;

        Factory(String beanName) {
            name = beanName;
        }

        @Override
        public Scheduler getScheduler() throws SchedulerException {
            if (scheduler == null) {
                scheduler = settings.get().name(name).build(SchedulerTakeover.this);
                scheduler.catalog().checkAccess();
                new StoredBeans(scheduler, scheduler.catalog()).check(bean);
            }
            return scheduler;
        }

        @Override
        public Scheduler getScheduler(String wanted) throws SchedulerException {
            return name.equals(wanted) ? getScheduler() : null;
        }

        @Override
        public Collection<Scheduler> getAllSchedulers() throws SchedulerException {
            return List.of(getScheduler());
        }
    }
}
