import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import {
  AcknowledgeRestoreHandler,
  ExportAuditHandler,
  GetDeliveryHandler,
  RebuildAuditHandler,
  RecordDenialHandler,
  SearchAuditHandler,
  VerifyAuditHandler,
} from './audit.handlers';

@Module({
  imports: [AccessModule],
  providers: [
    SearchAuditHandler,
    ExportAuditHandler,
    GetDeliveryHandler,
    VerifyAuditHandler,
    AcknowledgeRestoreHandler,
    RebuildAuditHandler,
    RecordDenialHandler,
  ],
})
export class AuditModule {}
