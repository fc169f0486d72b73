package io.entrybuckets.proto.internal;

/**
 * How far some keys have come in a segment.
 *
 * <p>A chunked message stands in the place of its last chunk, and other messages may lie between its chunks. So whoever
 * goes on from a mark reads from {@code resume}, and hands over from {@code passed}. Without chunks the two are one.
 *
 * @param resume no message that is still to come begins before this
 * @param passed the messages before this are over
 */
public record Mark(Offset resume, Offset passed) {
    public static final Mark START = at(Offset.START);

    public Mark {
        if (passed.isBefore(resume)) {
            throw new IllegalArgumentException("Not a mark: it resumes at " + resume + ", after " + passed);
        }
    }

    public static Mark at(Offset point) {
        return new Mark(point, point);
    }

    /** Returns this mark moved up to a point, given that no chunked message begins in between. */
    public Mark passing(Offset point) {
        return max(resume.equals(passed) ? at(point) : new Mark(Offset.START, point));
    }

    public boolean isBefore(Offset point) {
        return passed.isBefore(point);
    }

    public boolean isBefore(Mark other) {
        return isBefore(other.passed);
    }

    /** Returns what follows if both marks hold. */
    public Mark max(Mark other) {
        return new Mark(resume.max(other.resume), passed.max(other.passed));
    }

    /** Returns what holds if either does. */
    public Mark min(Mark other) {
        return new Mark(resume.min(other.resume), passed.min(other.passed));
    }

    @Override
    public String toString() {
        return resume.equals(passed) ? passed.toString() : passed + " from " + resume;
    }
}
